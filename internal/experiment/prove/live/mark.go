//go:build linux

package live

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A mark finds the processes that have inherited a trial's affinity, even those that have left their parent and their cgroup.
type mark struct {
	// Limit is a random value of the soft RLIMIT_LOCKS, which children inherit as they do the affinity, and which
	// no kernel since 2.4.25 enforces. The kernel keeps it, so it serves after Lull was killed too.
	Limit uint64
	// Since is when it was made, in the unit of a process's start time. A later child of a marked process has
	// inherited the affinity even if it has set limits of its own.
	Since uint64
}

const (
	unmarked    = unix.RLIM_INFINITY
	ticksPerSec = 100 // USER_HZ
	// mostPasses ends the chase after a service that starts processes faster than they are found.
	mostPasses = 50
)

func newMark() *mark {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel has this clock
	return &mark{1<<61 | rand.Uint64N(1<<61), uint64(now.Nano() / (1e9 / ticksPerSec))}
}

func limitOf(pid int) (uint64, error) {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit)
	return limit.Cur, err
}

func hasLimit(pid int, limit uint64) bool {
	has, err := limitOf(pid)
	return err == nil && has == limit
}

func checkUnmarked(pid int) error {
	switch limit, err := limitOf(pid); {
	case errors.Is(err, unix.ESRCH):
	case err != nil:
		return fmt.Errorf("process %d cannot be marked, so its children could not be put back: %w", pid, err)
	case limit != unmarked:
		return fmt.Errorf("process %d has a limit on file locks, which Lull needs free to mark its children with", pid)
	}
	return nil
}

// replaceLimit reports whether the process had the one limit, and now has the other.
func replaceLimit(pid int, from, to uint64) bool {
	return hasLimit(pid, from) && unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: to, Max: unix.RLIM_INFINITY}, nil) == nil
}

// sweep visits the mark's processes, which may start others meanwhile. It visits one again as long as that changes it,
// and ends when no process at all has appeared since the last look, since one that is gone may have left a child.
func (m *mark) sweep(visit func(pid int) (changed bool, err error)) (failure error) {
	done, members := map[int]bool{}, map[int]bool{}
	var changed []int
	for range mostPasses {
		all, err := procfs.AllProcs()
		if err != nil {
			return err
		}
		var fresh []procfs.ProcStat
		settled := true
		for _, process := range all {
			if !done[process.PID] {
				done[process.PID], settled = true, false
				if stat, err := process.Stat(); err == nil {
					fresh = append(fresh, stat)
				}
			}
		}
		if settled {
			return failure
		}
		changed = nil
		picked := func(stat procfs.ProcStat) bool {
			return members[stat.PID] || hasLimit(stat.PID, m.Limit) || members[stat.PPID] && stat.Starttime > m.Since
		}
		for _, pid := range withDescendants(fresh, picked, m.Since+1) {
			again, err := visit(pid)
			if members[pid], failure = true, cmp.Or(failure, err); again {
				done[pid], changed = false, append(changed, pid)
			}
		}
		awaitForks(changed)
	}
	if changed != nil {
		return errors.New("it starts processes faster than they can be reached")
	}
	return failure
}

// processes lists the mark's processes.
func (m *mark) processes() (pids []int) {
	_ = m.sweep(func(pid int) (bool, error) {
		pids = append(pids, pid)
		return false, nil
	})
	return pids
}

// spread marks a service, and then changes its affinity.
func (m *mark) spread(s service, from, to string) error {
	for _, pid := range s.processes() {
		replaceLimit(pid, unmarked, m.Limit)
	}
	return m.sweep(func(pid int) (bool, error) {
		replaceLimit(pid, unmarked, m.Limit)
		return moveThreads(pid, from, to)
	})
}

// recall changes the affinity back, and takes the mark off once no process can pass on the wrong one.
// It returns an affinity that is neither of the two, if a thread has one.
func (m *mark) recall(from, to string) (other string, err error) {
	if err := m.sweep(func(pid int) (bool, error) { return moveThreads(pid, from, to) }); err != nil {
		return "", err
	}
	for _, list := range affinities(m.processes()...) {
		if list != to {
			other = list
		}
	}
	return other, m.sweep(func(pid int) (bool, error) { return replaceLimit(pid, m.Limit, unmarked), nil })
}
