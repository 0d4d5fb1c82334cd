package detect

import (
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/analyze/workload"
	"lull/internal/daemon/api"
	"lull/recording"
)

// A Sample is one step of a target.
type Sample struct {
	From, To time.Time
	// Rate is in Unit a second, where "" is bytes. Bytes is always in bytes a second.
	Rate, Bytes float64
	Unit        string
	Requests    Requests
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
	s.Bytes = report.Work.Amount / wall
	s.Rate = s.Bytes
	for _, stack := range report.Profile {
		if workload.Imposed(stack.Cause, stack.Frames) {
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

// RatesOf returns nil for a target that is judged by its bytes.
func RatesOf(base, now Sample) *api.Rates {
	if now.Unit == "" {
		return nil
	}
	return &api.Rates{
		Unit: now.Unit, Throughput: now.Rate, Baseline: base.Rate,
		Waiting: now.Requests.Waiting, P99: now.Requests.Tail, BaselineP99: base.Requests.Tail,
	}
}
