//go:build linux

package perf

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"lull/recording"
)

// A reading is what /proc says of a thread.
type reading struct {
	name, state string
	kernel      bool
	counters    counters
	ready       time.Duration
	arrivals    uint64 // on a CPU
	// hasIO is false for another user's thread, or one that is exiting, unless we are root.
	hasIO bool
}

func (r reading) flags() recording.Flags {
	switch r.state {
	case "D":
		return recording.Uninterruptible
	case "T", "t":
		return recording.Stopped
	}
	return 0
}

func readThread(task procfs.Proc) (reading, error) {
	stat, err := task.Stat()
	if err != nil {
		return reading{}, err
	}
	const kernelThread = 0x00200000 // PF_KTHREAD
	r := reading{name: stat.Comm, state: stat.State, kernel: stat.Flags&kernelThread != 0}
	r.counters, r.hasIO = readIO(task)
	r.counters[minorFaults], r.counters[majorFaults] = uint64(stat.MinFlt), uint64(stat.MajFlt)
	if sched, err := task.Schedstat(); err == nil {
		r.counters[cpuTime], r.ready, r.arrivals = sched.RunningNanoseconds, time.Duration(sched.WaitingNanoseconds), sched.RunTimeslices
	}
	return r, nil
}

func readIO(task procfs.Proc) (counters, bool) {
	io, err := task.IO()
	return counters{
		readBytes: io.RChar, writeBytes: io.WChar, readCalls: io.SyscR, writeCalls: io.SyscW,
		diskRead: io.ReadBytes, diskWritten: io.WriteBytes,
	}, err == nil
}

func (s *source) read(t *thread) (reading, error) {
	task, err := s.proc.Thread(t.pid, t.tid)
	if err != nil {
		return reading{}, err
	}
	return readThread(task)
}

// readTotal returns the counters of a process with its dead threads and reaped
// children, but for CPU time. They are zero if it is gone.
func (s *source) readTotal(p *process) counters {
	proc, err := s.proc.Proc(p.pid)
	if err != nil {
		return counters{}
	}
	total, _ := readIO(proc)
	stat, _ := proc.Stat()
	total[minorFaults], total[majorFaults] = uint64(stat.MinFlt+stat.CMinFlt), uint64(stat.MajFlt+stat.CMajFlt)
	return total
}

// readCgroup returns the path in the unified hierarchy, or else in systemd's.
func (s *source) readCgroup(pid int) (path string) {
	proc, err := s.proc.Proc(pid)
	if err != nil {
		return ""
	}
	groups, _ := proc.Cgroups()
	for _, group := range groups {
		if group.HierarchyID == 0 && group.Path != "/" {
			return group.Path
		}
		if group.HierarchyID == 0 && path == "" || slices.Contains(group.Controllers, "name=systemd") {
			path = group.Path
		}
	}
	return path
}
