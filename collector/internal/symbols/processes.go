//go:build linux

package symbols

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"time"
	"unique"

	"golang.org/x/sys/unix"

	"lull/collector/internal/monotonic"
)

const (
	// grace is how long the stacks of a process still resolve after an exec or exit.
	grace = uint64(5 * time.Second)
	// pause is the least time between two sweeps, and between two readings of one process.
	pause = uint64(time.Second)
	// sweepsPerProbe spaces out the search for processes whose exit was not announced.
	sweepsPerProbe = 30
)

// A space is the address space of a process from a fork or exec to an exec or exit.
type space struct {
	pid        int
	start, end uint64 // end is 0 while it lasts
	mappings   view
	name       string // as in comm; "" unless its exec was announced
	// partial is set while mappings made before the first notice are unknown.
	partial bool
	origin  *space // the partial space that it was forked from
	readAt  uint64
	earlier *space // under the same pid
}

// processes follows address spaces through time.
type processes struct {
	spaces            map[int]*space
	serial, nextSweep uint64
	sweeps            int
}

// Adopt reads the mappings of a running process now, so that its stacks resolve
// even if it has gone by the time they are asked for.
func (r *Resolver) Adopt(pid int) {
	if s := r.processes.at(pid, monotonic.Now()); s != nil && s.partial {
		r.processes.read(s)
	}
}

// Mmap announces executable memory. Like the other notices it opens no file.
// Notices should come in order of time, and ahead of the stacks that they explain.
func (r *Resolver) Mmap(pid int, at uint64, m Mapping) {
	p := r.processes
	s := p.at(pid, at)
	if s == nil {
		return
	}
	if len(s.mappings) >= 2*maxMappings { // a compiler at run time, which maps without end
		s.mappings, s.partial, s.origin = nil, true, nil
	}
	kept := m.keep(at, at)
	if n := len(s.mappings); n > 0 {
		kept.since = max(at, s.mappings[n-1].since)
	} else if s.name != "" && !s.partial { // exec maps the program first
		kept.name = unique.Make(s.name)
	}
	s.mappings = p.append(s.mappings, kept)
}

// Exec announces that a process has dropped its mappings for a new program's, and taken a name.
func (r *Resolver) Exec(pid int, at uint64, name string) {
	r.processes.begin(&space{pid: pid, start: at, name: name})
}

// Fork announces a new process, not a thread.
func (r *Resolver) Fork(parent, child int, at uint64) {
	s := &space{pid: child, start: at, partial: true}
	if from := r.processes.at(parent, at); from != nil {
		s.mappings, s.partial = from.mappings.asOf(at), from.partial
		if from.partial {
			s.origin = from
			if from.origin != nil { // keeps chains of forks from holding on to the dead
				s.origin = from.origin
			}
		}
	}
	r.processes.begin(s)
}

// Exit announces the end of a process.
func (r *Resolver) Exit(pid int, at uint64) {
	if s := r.processes.spaces[pid]; s != nil && s.start <= at {
		s.end = at
	}
	r.processes.sweep(at)
}

// Missed announces that notices were lost, so that mappings must be read again.
func (r *Resolver) Missed() {
	for _, s := range r.processes.spaces {
		if s.end == 0 {
			s.partial, s.origin = true, nil
		}
	}
}

func (p *processes) begin(s *space) {
	if s.pid <= 0 {
		return
	}
	p.sweep(s.start)
	if s.earlier = p.spaces[s.pid]; s.earlier != nil && s.earlier.end == 0 {
		s.earlier.end = s.start
	}
	p.spaces[s.pid] = s
}

// at returns the space of a process at a time, or nil if it cannot be known.
func (p *processes) at(pid int, at uint64) *space {
	if pid <= 0 { // outside our PID namespace
		return nil
	}
	p.sweep(at)
	s := p.spaces[pid]
	if s == nil {
		s = &space{pid: pid, partial: true}
		p.spaces[pid] = s
	}
	for s != nil && s.start > at {
		s = s.earlier
	}
	return s
}

func (p *processes) view(pid int, at uint64) view {
	s := p.at(pid, at)
	if s == nil {
		return nil
	}
	if s.end != 0 && at > s.end+pause { // only its first thread had exited
		s.end = 0
	}
	if s.partial {
		p.read(s)
	}
	return s.mappings.asOf(at)
}

// refresh is view for an address that no known mapping holds.
func (p *processes) refresh(pid int, at uint64) view {
	if s := p.at(pid, at); s != nil && at > s.readAt {
		p.read(s)
	}
	return p.view(pid, at)
}

// read completes a space from /proc or, if it has ended, from its origin.
func (p *processes) read(s *space) {
	now := monotonic.Now()
	if s.readAt != 0 && now < s.readAt+pause {
		return
	}
	var found view
	if s.end == 0 {
		for _, m := range readMappings(s.pid) {
			kept := m.keep(0, now)
			if len(found) == 0 { // a program lies below its libraries
				kept.name = unique.Make(cmp.Or(s.name, readName(s.pid)))
			}
			found = p.append(found, kept)
		}
	}
	if len(found) == 0 && s.origin != nil {
		if s.origin.partial {
			p.read(s.origin)
		}
		found = s.origin.mappings.asOf(s.start)
		for _, m := range s.mappings {
			found = p.append(found, m)
		}
	}
	if len(found) > 0 {
		s.mappings = found
	}
	s.partial, s.origin, s.readAt = false, nil, now
}

func readName(pid int) string {
	name, _ := os.ReadFile(procPath(pid, "comm"))
	return strings.TrimSuffix(string(name), "\n")
}

func (p *processes) append(v view, m mapping) view {
	p.serial++
	m.serial = p.serial
	return append(v, m)
}

// sweep forgets the spaces that ended a while ago.
func (p *processes) sweep(now uint64) {
	if now < p.nextSweep {
		return
	}
	p.nextSweep = now + pause
	p.sweeps++
	for pid, s := range p.spaces {
		if s.end == 0 && p.sweeps%sweepsPerProbe == 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			s.end = now
		}
		if s.end != 0 && s.end+grace < now {
			delete(p.spaces, pid)
		}
		for ; s.earlier != nil; s = s.earlier {
			if s.earlier.end+grace < now {
				s.earlier = nil
				break
			}
		}
	}
}
