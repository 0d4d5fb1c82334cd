//go:build linux

package perf

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"lull/collector/internal/tally"
	"lull/recording"
)

// A reading is what /proc says of a thread.
type reading struct {
	name, state string
	kernel      bool
	counters    tally.Counters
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

func readThread(pid int, task procfs.Proc) (reading, error) {
	stat, err := task.Stat()
	if err != nil {
		return reading{}, err
	}
	const kernelThread = 0x00200000 // PF_KTHREAD
	r := reading{name: stat.Comm, state: stat.State, kernel: stat.Flags&kernelThread != 0}
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/io", pid, task.PID))
	r.counters.ParseIO(text)
	r.hasIO = err == nil
	r.counters[tally.MinorFaults], r.counters[tally.MajorFaults] = uint64(stat.MinFlt), uint64(stat.MajFlt)
	if sched, err := task.Schedstat(); err == nil {
		r.counters[tally.CPUTime], r.ready, r.arrivals = sched.RunningNanoseconds, time.Duration(sched.WaitingNanoseconds), sched.RunTimeslices
	}
	return r, nil
}

func (s *source) read(t *thread) (reading, error) {
	// Only the first thread of a process that has ended stays as a zombie.
	if t.process != nil && t.process.living == 0 && t.tid != t.pid {
		return reading{}, os.ErrNotExist
	}
	task, err := s.proc.Thread(t.pid, t.tid)
	if err != nil {
		return reading{}, err
	}
	return readThread(t.pid, task)
}

// readTotal returns the counters of a process with its dead threads and reaped
// children, but for CPU time. They are zero if it is gone.
func (s *source) readTotal(p *process) (total tally.Counters) {
	proc, err := s.proc.Proc(p.pid)
	if err != nil {
		return total
	}
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", p.pid))
	if err != nil && p.launched && s.launchedIO != nil {
		text, _ = io.ReadAll(io.NewSectionReader(s.launchedIO, 0, math.MaxInt32))
	}
	total.ParseIO(text)
	stat, _ := proc.Stat()
	total[tally.MinorFaults], total[tally.MajorFaults] = uint64(stat.MinFlt+stat.CMinFlt), uint64(stat.MajFlt+stat.CMajFlt)
	return total
}

func readCgroup(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return tally.ParseCgroup(string(text))
}
