package detect

import (
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
)

// A Sample is one step of a target.
type Sample struct {
	From, To time.Time
	// Rate is in Unit a second, where "" is bytes. Bytes is always in bytes a second.
	Rate, Bytes float64
	Unit        string
	Requests    Requests
	// Engaged is the mean number of threads on a CPU, ready for one or waiting for a device.
	Engaged float64
	// Held returns what [HeldIn] does. It takes an analysis, and so is called only once throughput has fallen.
	Held func() float64
	// Finished is true if the processes that did the work before have ended, and no other has started.
	Finished bool
}

// Requests is what a step shows of those on sockets. Times are in seconds.
type Requests struct {
	// Counted is true for a target that answers or makes them, also in a step that has none.
	Counted bool
	// Mean and Tail are the mean latency of those that finished, and its 99th percentile.
	Mean, Tail float64
	// Unanswered counts those that had long been open at the step's end.
	Unanswered float64
}

// HeldIn returns the share of a report's time in which the workload had work and was at it or kept from it.
// For a wary detector, running its own code does not count.
func HeldIn(report *analyze.Report, wary bool) (held float64) {
	perSecond := 1 / report.WallSeconds
	if r := report.Requests; r != nil && r.Role == "server" {
		perSecond *= min(1, r.Open) // its profile splits the time of its requests
	}
	for _, stack := range report.Profile {
		if stack.AtWork && (!wary || stack.Cause != cause.User) {
			held += stack.Seconds * perSecond
		}
	}
	return held
}

// RatesOf returns nil for a target that is judged by its bytes.
func RatesOf(base, now Sample) *api.Rates {
	if now.Unit == "" {
		return nil
	}
	return &api.Rates{
		Unit: now.Unit, Throughput: now.Rate, Baseline: base.Rate, Mean: now.Requests.Mean, BaselineMean: base.Requests.Mean,
		Waiting: now.Requests.Unanswered, P99: now.Requests.Tail, BaselineP99: base.Requests.Tail,
	}
}
