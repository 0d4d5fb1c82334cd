//go:build linux

package proc

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
	"lull/collector/internal/tier"
	"lull/recording"
)

type process struct {
	pid                          int
	dir                          string
	statFile, ioFile, cgroupFile file
	born                         time.Duration // since boot
	// watched is when its family was first followed. Tasks that are older were not born to the workload.
	watched      time.Duration
	parent       int
	name, cgroup string
	leader       recording.ThreadID

	// threads keeps those that have ended until the next cut.
	threads []*thread
	byTID   map[int]*thread // of those that the kernel still lists
	// relist asks for a new look at the list of threads, and active for one at the totals.
	relist, active bool
	// census is the kernel's latest count of its threads, and explained the part of their CPU time that has been read.
	census    int
	explained time.Duration
	// deferred is true if the last cut left its sleepers unread.
	deferred bool
	// moved is true if a thread of it ran in the slice being cut.
	moved bool
	gone  bool

	// total is the kernel's account, which includes dead threads and reaped
	// children. The part of it that the recording already holds is accounted.
	total, accounted tally.Counters
}

// An origin says how a task came to be followed.
type origin struct {
	// since is an instant at which a newborn task did not exist yet.
	since time.Duration
	// An adopted task is counted from now on, and any other from its birth.
	adopted bool
	parent  *process
}

// follow adds a process with its threads and descendants. It returns nil if the process is known or gone.
func (s *source) follow(pid int, from origin) *process {
	if s.byPID[pid] != nil || pid == os.Getpid() {
		return nil
	}
	p := &process{
		pid: pid, dir: "/proc/" + strconv.Itoa(pid) + "/", byTID: map[int]*thread{}, watched: from.since, active: true,
		statFile: file{name: "stat"}, ioFile: file{name: "io"}, cgroupFile: file{name: "cgroup"},
	}
	if !s.readTotals(p) {
		s.release(p)
		return nil
	}
	if from.parent != nil {
		p.watched = from.parent.watched
		// An old orphan may be handed to a process of the workload.
		from.adopted = from.adopted || s.sinceBoot(p.born)+2*tick < p.watched
	}
	s.byPID[pid] = p
	s.processes = append(s.processes, p)
	s.readCgroup(p)
	s.listThreads(p, from)
	if from.adopted {
		s.readTotals(p)
		p.accounted = p.total
		p.accounted[tally.CPUTime] += 4 * uint64(tick) // what rounding may have hidden of its past
	}
	return p
}

func (s *source) listThreads(p *process, from origin) {
	p.relist = false
	for _, tid := range tier.Numbered(p.dir + "task") {
		if p.byTID[tid] != nil {
			continue
		}
		if t := s.meet(p, tid, from); t != nil {
			s.followChildren(t, from)
		}
	}
}

func (s *source) followChildren(t *thread, from origin) {
	if !s.kernel.children || t.ended || t.dozing() {
		return
	}
	text, _ := s.files.readList(t.dir, &t.childrenFile)
	var newcomers []int
	for word := range bytes.FieldsSeq(text) {
		if pid := int(tally.Number(word)); s.byPID[pid] == nil {
			newcomers = append(newcomers, pid)
		}
	}
	from.parent = t.process
	for _, pid := range newcomers {
		s.follow(pid, from)
	}
}

// searchForChildren stands in for the children files on a kernel built without them, and for the sleepers of a crowd.
func (s *source) searchForChildren(from origin) {
	strangers := map[int]bool{}
	for _, pid := range tier.Numbered("/proc") {
		if s.byPID[pid] != nil {
			continue
		}
		if !s.strangers[pid] {
			text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
			status, _ := parseStat(text)
			if from.parent = s.byPID[status.parent]; from.parent != nil {
				s.follow(pid, from)
				continue
			}
		}
		strangers[pid] = true
	}
	s.strangers = strangers
}

// readTotals refreshes what is known of a process as a whole, and reports whether it still exists.
func (s *source) readTotals(p *process) bool {
	text, err := s.files.read(p.dir, &p.statFile)
	status, ok := parseStat(text)
	if !ok {
		return p.born != 0 && !vanished(err)
	}
	if p.born != 0 && status.born != p.born {
		return false
	}
	p.born, p.parent, p.name, p.census = status.born, status.parent, status.name, status.threads
	total := status.own.Plus(status.reaped)
	total[tally.CPUTime] = total[tally.UserTime] + total[tally.SystemTime]
	text, _ = s.files.read(p.dir, &p.ioFile)
	total.ParseIO(text)
	p.total.Raise(total)
	return true
}

// readUsage takes the CPU time of a child that awaits reaping, which is finer than the ticks in stat.
func (p *process) readUsage() {
	var usage unix.Rusage
	if unix.Waitid(unix.P_PID, p.pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT|unix.WNOHANG, &usage) == nil {
		p.total.Raise(tally.Counters{tally.CPUTime: uint64(usage.Utime.Nano() + usage.Stime.Nano())})
	}
	p.active = true
}

func (s *source) readCgroup(p *process) {
	// A process that is exiting shows the root of every version 1 hierarchy.
	if leader := p.byTID[p.pid]; p.cgroup != "" && (leader == nil || leader.ended) {
		return
	}
	if text, err := s.files.read(p.dir, &p.cgroupFile); err == nil {
		p.cgroup = tally.ParseCgroup(string(text))
	}
}

// release ends a process's threads where they were last seen, and closes its files.
func (s *source) release(p *process) {
	p.gone = true
	for _, t := range p.threads {
		s.end(t, t.seen)
	}
	s.files.close(&p.statFile, &p.ioFile, &p.cgroupFile)
	if s.byPID[p.pid] == p {
		delete(s.byPID, p.pid)
	}
}

// sinceBoot places a time from stat in the run.
func (s *source) sinceBoot(at time.Duration) time.Duration {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	return s.clock.Now() - (time.Duration(uptime.Nano()) - at)
}
