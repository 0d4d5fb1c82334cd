package detect

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze"
	"lull/recording"
)

const (
	// Clients wait if a request takes slowerRequest times as long, while at least half as many are in progress.
	slowerRequest = 1.5
	// A tail has grown at longerTail times its usual length and leastTail more, in a step of fewestForTail requests.
	longerTail    = 3
	leastTail     = 0.005 // seconds
	fewestForTail = 100
	// Up to busier times its baseline, a server has the same rate.
	busier = 1.2
	// leastRequestRate is MinRate for requests and for declared work.
	leastRequestRate = 1
)

// Requests is what a step shows of those on sockets.
type Requests struct {
	Count float64
	// InProgress is their mean number, and Waiting the part of that which had long been unanswered.
	InProgress, Waiting float64
	// Tail is the 99th percentile of latency, in seconds.
	Tail float64
}

// RoleOf returns the role whose requests a report counted as work, or "".
func RoleOf(report *analyze.Report) string {
	if report.Requests == nil {
		return ""
	}
	return report.Requests.Role
}

// CountRequests counts a window's requests in a role, however few they are.
func CountRequests(window *recording.Run, role string) (r Requests) {
	var latencies recording.Histogram
	wall := window.End() - window.Start()
	for _, slice := range window.Slices {
		for _, total := range slice.RequestTotals {
			if total.Client == (role == "client") && !window.Threads[total.Thread].Outside {
				latencies.Add(total.Bucket, float64(total.Count))
				// The earlier part of a long one was counted while it was open.
				r.InProgress += min(total.Latency, time.Duration(total.Count)*slice.Length()).Seconds() / wall.Seconds()
			}
		}
		for _, span := range slice.RequestSpans {
			if span.Has(recording.RequestClient) == (role == "client") && span.Has(recording.RequestOpen) && !window.Threads[span.Thread].Outside && span.Length() > 50*time.Millisecond {
				r.Waiting += float64(span.Count) * min(span.Queued+span.Latency, slice.Length()).Seconds() / wall.Seconds()
			}
		}
	}
	r.Count, r.InProgress, r.Tail = latencies.Count(), r.InProgress+r.Waiting, latencies.Quantile(0.99).Seconds()
	return r
}

// clientsWait tells a fall in requests that the target caused from one in demand. By Little's law, the mean
// latency is the number in progress over the rate. Long polls are open in the baseline too, and do not count.
func clientsWait(base, now Sample) bool {
	before, after := base.Requests.InProgress-base.Requests.Waiting, now.Requests.InProgress-base.Requests.Waiting
	return before > 0 && after >= before/2 && after*base.Rate >= slowerRequest*before*now.Rate
}

// usualTail is the upper quartile of the healthy steps' tails, or 0.
func (d *Detector) usualTail() float64 {
	counted := slices.DeleteFunc(slices.Clone(d.healthy), func(s Sample) bool { return s.Requests.Count < fewestForTail })
	if len(counted) < 2 {
		return 0
	}
	slices.SortFunc(counted, func(a, b Sample) int { return cmp.Compare(a.Requests.Tail, b.Requests.Tail) })
	return counted[len(counted)*3/4].Requests.Tail
}

// tailGrew takes a severity of 1 to begin an episode, and of less to keep one open.
func (d *Detector) tailGrew(base, now Sample, severity float64) bool {
	usual, tail := d.usualTail(), now.Requests.Tail
	return usual > 0 && now.Requests.Count >= fewestForTail && now.Rate <= busier*base.Rate &&
		tail >= usual*(1+(longerTail-1)*severity) && tail >= usual+leastTail*severity
}
