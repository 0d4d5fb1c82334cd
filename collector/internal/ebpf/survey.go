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
	flows   map[governor.Flow]int64
	sockets map[uint32]uint32 // by inode, at the last survey
}

func (c *segments) count(ends []bpf.KernelSocketEnd, r *registry) {
	flows, sockets := map[governor.Flow]int64{}, make(map[uint32]uint32, len(ends))
	for _, end := range ends {
		t := r.watched[end.Thread]
		if _, shared := sockets[end.Inode]; shared || t == nil {
			continue
		}
		flow := governor.Flow{Process: r.builder.Run.Threads[t.id].Leader, Client: isClient(uint8(end.Role))}
		if _, begun := flows[flow]; !begun {
			flows[flow] = c.flows[flow]
		}
		flows[flow], sockets[end.Inode] = flows[flow]+int64(int32(end.Segments-c.sockets[end.Inode])), end.Segments
	}
	c.flows, c.sockets = flows, sockets
}
