package detect

import (
	"time"

	"lull/analyze"
	"lull/analyze/cause"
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
	// Held is the share of the time in which the target had work and was at it or kept from it.
	Held float64
	// OwnCode is the part of Held that is cpu.user.
	OwnCode float64
	// Engaged is the mean number of threads on a CPU, ready for one or waiting for a device.
	Engaged float64
}

// Requests is what a step shows of those on sockets. Times are in seconds.
type Requests struct {
	// Counted is true for a target that answers or makes them, also in a step that has none.
	Counted bool
	// Mean and Tail are the mean latency and its 99th percentile.
	Mean, Tail float64
	// Waiting and Dormant are as in [analyze.Requests].
	Waiting, Dormant float64
}

// Measure makes a sample from a window and its report, whose work is in bytes.
func Measure(window *recording.Run, report *analyze.Report) Sample {
	s := Sample{From: window.Started.Add(window.Start()), To: window.Started.Add(window.End())}
	wall := s.To.Sub(s.From).Seconds()
	s.Bytes = report.Work.Amount / wall
	s.Rate = s.Bytes
	perSecond := 1 / wall
	if r := report.Requests; r != nil && r.Role == "server" {
		perSecond *= min(1, r.Open) // its profile splits the time of its requests
	}
	for _, stack := range report.Profile {
		if stack.AtWork {
			s.Held += stack.Seconds * perSecond
		}
		if stack.Cause == cause.User {
			s.OwnCode += stack.Seconds * perSecond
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
		Unit: now.Unit, Throughput: now.Rate, Baseline: base.Rate, Mean: now.Requests.Mean, BaselineMean: base.Requests.Mean,
		Waiting: now.Requests.Waiting, P99: now.Requests.Tail, BaselineP99: base.Requests.Tail,
	}
}
