//go:build linux

package perf

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"lull/collector/internal/monotonic"
	"lull/recording"
)

// adopt follows running processes and their descendants from now on. With
// attach, their threads have inherited no events and get their own.
func (s *source) adopt(pids []int, attach bool) error {
	k := s.tracker
	pids = slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return k.processes[pid] != nil })
	if len(pids) == 0 {
		return nil
	}
	return s.adoptFamilies(pids, attach)
}

// findMissed looks for the threads and children whose births were lost.
func (s *source) findMissed() error {
	return s.adoptFamilies(slices.Collect(maps.Keys(s.tracker.processes)), false)
}

func (s *source) adoptFamilies(pids []int, attach bool) error {
	all, err := s.proc.AllProcs()
	if err != nil {
		return fmt.Errorf("list processes: %w", err)
	}
	parents, children := map[int]int{}, map[int][]int{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil {
			parents[proc.PID], children[stat.PPID] = stat.PPID, append(children[stat.PPID], proc.PID)
		}
	}
	seen := map[int]bool{os.Getpid(): true}
	for ; len(pids) > 0; pids = pids[1:] {
		if pid := pids[0]; !seen[pid] {
			seen[pid] = true
			if err := s.adoptProcess(pid, parents[pid], attach); err != nil {
				return err
			}
			pids = append(pids, children[pid]...)
		}
	}
	return nil
}

func (s *source) adoptProcess(pid, parent int, attach bool) error {
	k := s.tracker
	p, known := k.processes[pid]
	if !known {
		p = &process{pid: pid, parent: k.processes[parent]}
	}
	tasks, _ := s.proc.AllThreads(pid)
	for _, task := range tasks {
		if k.threads[task.PID] != nil {
			continue
		}
		if attach {
			if err := s.events.Follow(task.PID); errors.Is(err, unix.ESRCH) {
				continue
			} else if err != nil {
				return fmt.Errorf("follow thread %d: %w", task.PID, err)
			}
		}
		// Whatever it does after this instant is on record, and corrects the reading.
		now := monotonic.Now()
		if r, err := readThread(pid, task); err == nil && r.state != "Z" && r.state != "X" {
			s.adoptThread(p, task.PID, now, r)
		}
	}
	if !known && p.living > 0 {
		p.accounted = s.readTotal(p)
		p.cgroup = readCgroup(pid)
		s.resolver.Adopt(pid)
	}
	return nil
}

func (s *source) adoptThread(p *process, tid int, now uint64, r reading) {
	t := s.tracker.add(p, tid, interval{since: now, state: recording.Queued, guessed: true})
	t.name, t.kernel, t.counters, t.arrivals, t.ready = r.name, r.kernel, r.counters, r.arrivals, r.ready
	if tid == p.pid {
		p.name = r.name
	}
	if r.state != "R" {
		t.interval = interval{since: now, state: recording.Blocked, flags: r.flags(), stack: s.sleepingStack(t)}
	}
	delete(s.tracker.outsiders, tid)
}
