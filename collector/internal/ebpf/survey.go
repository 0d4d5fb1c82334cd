//go:build linux

package ebpf

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/collector/internal/governor"
)

// mostServersDeep is how many servers in a row a survey follows open calls into.
const mostServersDeep = 4

// survey takes up the requests and calls that watched processes had open before, and watches the servers at the other ends
// of those calls. No wake-up would ever lead to one that is stuck.
func (s *source) survey() error {
	defer hurry()()
	for distance := uint8(1); ; distance++ {
		ends, err := s.hooks.Survey()
		if s.segments.count(ends, &s.registry); err != nil || distance > mostServersDeep {
			return err
		}
		called := map[uint32]bool{}
		for _, end := range ends {
			called[end.Id] = end.Id != 0 && (called[end.Id] || isClient(uint8(end.Role)))
		}
		var pids []int
		for _, end := range ends {
			if pid := int(end.Pid); end.Role == uint32(bpf.KernelConnectionRoleROLE_SERVER) && called[end.Id] && pid != 0 && pid != os.Getpid() {
				pids = append(pids, pid)
			}
		}
		slices.Sort(pids)
		if pids = slices.Compact(pids); len(pids) == 0 {
			return nil
		}
		if _, err := s.hooks.Adopt(pids[:min(len(pids), mostOutsiders)], distance); err != nil {
			return err
		}
	}
}

// hurry raises the calling goroutine's priority until undone. Among busy tasks, a survey of many sockets would take
// seconds, with the hooks attached. Without CAP_SYS_NICE it does nothing.
func hurry() (undo func()) {
	const highest, offset = -20, 20 // the system call returns offset less the nice value
	runtime.LockOSThread()
	was, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	raised := err == nil && unix.Setpriority(unix.PRIO_PROCESS, 0, highest) == nil
	return func() {
		if raised {
			_ = unix.Setpriority(unix.PRIO_PROCESS, 0, offset-was) // lowering needs no privilege
		}
		runtime.UnlockOSThread()
	}
}

// segments sums those of the survey for the watched processes' connections.
type segments struct {
	flows   []governor.Flow // those of the last survey, which its sockets refer to
	sums    map[governor.Flow]governor.Sockets
	sockets map[uint32]surveyed // by inode
}

type surveyed struct {
	flow, segments uint32
	unread         bool
}

func (c *segments) count(ends []bpf.KernelSocketEnd, r *registry) {
	next := segments{sums: map[governor.Flow]governor.Sockets{}, sockets: make(map[uint32]surveyed, len(ends))}
	var grown []governor.Sockets
	places := map[[2]uint32]uint32{} // by thread and role
	for _, end := range ends {
		if _, shared := next.sockets[end.Inode]; shared || end.Thread == 0 {
			continue
		}
		at, known := places[[2]uint32{end.Thread, end.Role}]
		if !known {
			at = uint32(len(grown))
			places[[2]uint32{end.Thread, end.Role}], grown = at, append(grown, governor.Sockets{})
			// A thread is not introduced until the next cut. Its sockets are kept meanwhile, or all their past would count then.
			next.flows = append(next.flows, governor.Flow{Process: r.builder.Run.Threads[r.peer(end.Thread)].Leader, Client: isClient(uint8(end.Role))})
		}
		was, sum := c.sockets[end.Inode], &grown[at]
		if more := int64(int32(end.Segments - was.segments)); more != 0 {
			if sum.Segments, sum.Used = sum.Segments+more, sum.Used+1; was.unread {
				sum.Late++
			}
		}
		sum.Open, next.sockets[end.Inode] = sum.Open+int64(end.Open), surveyed{at, end.Segments, end.Unread != 0}
	}
	add := func(flow governor.Flow, more governor.Sockets) {
		sum, begun := next.sums[flow]
		if !begun {
			sum = c.sums[flow]
			sum.Open = 0
		}
		next.sums[flow] = sum.Plus(more, 1)
	}
	for at, flow := range next.flows {
		add(flow, grown[at])
	}
	for inode, was := range c.sockets {
		if _, still := next.sockets[inode]; !still {
			add(c.flows[was.flow], governor.Sockets{Closed: 1})
		}
	}
	*c = next
}
