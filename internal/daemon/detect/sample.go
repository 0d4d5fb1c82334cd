package detect

import (
	"slices"
	"strings"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

// A Sample is one step of a target.
type Sample struct {
	From, To time.Time
	// Rate is in bytes a second.
	Rate float64
	// Held is the share of the ledger in which the target had work and was at it or kept from it.
	Held float64
	// OwnCode is the part of Held that is cpu.user.
	OwnCode float64
	// Engaged is the mean number of threads on a CPU, ready for one or waiting for a device.
	Engaged float64
}

// Measure makes a sample from a window and its report, whose work is in bytes.
func Measure(window *recording.Run, report *analyze.Report) Sample {
	s := Sample{From: window.Started.Add(window.Start()), To: window.Started.Add(window.End())}
	wall := s.To.Sub(s.From).Seconds()
	s.Rate = report.Work.Amount / wall
	for _, stack := range report.Profile {
		if !mayBeWaitingForWork(stack) {
			s.Held += stack.Seconds / wall
		}
		if stack.Cause == cause.User {
			s.OwnCode += stack.Seconds / wall
		}
	}
	for _, slice := range window.Slices {
		for _, t := range slice.Times {
			if t.State != recording.Blocked || t.Flags&(recording.Uninterruptible|recording.IOWait) != 0 || t.Wake >= recording.WakeDiskRead {
				s.Engaged += t.Duration.Seconds() / wall
			}
		}
	}
	return s
}

// mayBeWaitingForWork gives the benefit of the doubt, since a false alarm is the worse error.
func mayBeWaitingForWork(stack analyze.StackTime) bool {
	passes := func(parts ...string) bool {
		return slices.ContainsFunc(stack.Frames, func(frame recording.Frame) bool {
			return frame.Kernel && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(frame.Function, part) })
		})
	}
	switch stack.Cause {
	case cause.Sleep, cause.Pipe, cause.Unknown:
		return true
	case cause.Network:
		// A network file system is storage, and not a client.
		return !passes("nfs", "rpc_", "cifs", "smb2", "ceph", "p9_")
	case cause.Lock:
		// Thread pools park on futexes and semaphores.
		return len(stack.Frames) == 0 || passes("futex", "semtimedop")
	}
	return false
}
