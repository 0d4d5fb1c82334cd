package analyze

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/wording"
	"lull/recording"
)

// Requests describes a workload whose work is requests on sockets.
type Requests struct {
	// Role is "server" if it answered them, and "client" if it made them.
	Role  string  `json:"role"`
	Count float64 `json:"count"`
	// Mean is their mean latency, and Open the mean number that were open.
	Mean float64 `json:"mean_latency"`
	Open float64 `json:"open"`
	// Waiting counts those that had long been unanswered when the recording ended, and Oldest is the age of the first of them.
	Waiting float64 `json:"waiting"`
	Oldest  float64 `json:"oldest,omitempty"`
	// Dormant counts those that were parked all along with nothing working on them, as long polls are.
	Dormant float64 `json:"dormant,omitempty"`
	// Stalls come longest first.
	Stalls []Stall `json:"stalls"`
	// Slowest and Typical are set if Options.Slowest asks for them.
	Slowest *RequestClass `json:"slowest,omitempty"`
	Typical *RequestClass `json:"typical,omitempty"`
}

// A Stall is a request that took far longer than the others, from its arrival to its reply.
type Stall struct {
	// Start counts from the start of the run. Time is the same instant by the clock, if the recording has that.
	Start   float64   `json:"start"`
	Time    time.Time `json:"time,omitzero"`
	Seconds float64   `json:"seconds"`
	// Ongoing is true if the recording ended first.
	Ongoing bool `json:"ongoing,omitempty"`
	// Client is the address and port that it came from, if that is known.
	Client string `json:"client,omitempty"`
	// Roots split its time.
	Roots []Root `json:"roots"`
}

// A RequestClass is the requests between two percentiles of latency.
type RequestClass struct {
	// Share is of all requests. Their latencies go from From to To.
	Share float64 `json:"share"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	// Roots split the time that they took, and Heading introduces them.
	Roots   []Root `json:"roots"`
	Heading string `json:"-"`
}

func newRequests(s *measure.Side) *Requests {
	if s.Served == nil {
		return nil
	}
	return &Requests{
		Role: string(s.Served.Role), Count: s.Served.Finished, Mean: s.Served.Mean(), Open: s.Open(),
		Waiting: s.Served.Stuck, Oldest: s.Served.Oldest.Seconds(), Dormant: s.Served.Dormant,
		Stalls: convert(s.Served.Stalls, func(found measure.Stall) Stall {
			stall := Stall{Start: found.Began.Seconds(), Seconds: found.Length().Seconds(), Ongoing: found.Has(recording.RequestOpen) && found.Ended >= found.Run.End(), Roots: partRoots(s, found.Roots)}
			if !found.Run.Started.IsZero() {
				stall.Time = found.Run.Started.Add(found.Began)
			}
			if address := found.Run.Object(found.Client).Name; address != "" {
				stall.Client = fmt.Sprint(address, " port ", found.Port)
			}
			return stall
		}),
	}
}

// partRoots gives shares of the roots' own total.
func partRoots(whole *measure.Side, all []*roots.Root) []Root {
	s := new(*whole)
	s.OfSomeRequests = true
	var total float64
	for _, r := range all {
		total += r.Seconds
	}
	return shorten(convert(all, func(r *roots.Root) Root { return newRoot(s, r, r.Seconds/total, wording.Root(s, r), nil) }))
}

var errNoRequests = errors.New("the slowest requests cannot be told, since none were counted: that takes the ebpf tier, " +
	"and a workload that answers or makes them on stream sockets")

// addSlowest adds the slowest share of a side's requests to its report, and the middle half beside them.
func addSlowest(report *Report, m *measure.Measurer, s *measure.Side, share float64) error {
	if share == 0 {
		return nil
	}
	if s.Served == nil || s.Served.Finished == 0 {
		return errNoRequests
	}
	class := func(low, high float64) *RequestClass {
		latencies := s.Latencies[measure.LatencyOfRequests]
		quantile := func(share float64) float64 { return min(latencies.Quantile(share), s.Served.Longest).Seconds() }
		return &RequestClass{high - low, quantile(low), quantile(high), partRoots(s, m.RootsBetween(s, low, high)), wording.Class(low, high, quantile(low), quantile(high))}
	}
	report.Requests.Slowest, report.Requests.Typical = class(1-share, 1), class(0.25, 0.75)
	return nil
}

// latencies has requests first. The longest of each kind is known exactly.
func latencies(s *measure.Side) (all []Latency) {
	for _, kind := range slices.Sorted(maps.Keys(s.Latencies)) {
		switch l := latencyOf(kind, s.Latencies[kind]); {
		case l.Count == 0:
		case kind == measure.LatencyOfRequests:
			l.Longest = s.Served.Longest.Seconds()
			l.Median, l.P99 = min(l.Median, l.Longest), min(l.P99, l.Longest)
			all = slices.Insert(all, 0, l)
		default:
			l.Longest = longestCall(s, kind)
			l.Median, l.P99 = min(l.Median, l.Longest), min(l.P99, l.Longest)
			all = append(all, l)
		}
	}
	return all
}

// measures lists every count of work that a side has, best first, as means for one repeat.
func measures(s *measure.Side) (all []Work) {
	for _, source := range measure.Sources {
		work := s.Repeats[0].Works[source]
		work.Amount = 0
		for _, r := range s.Repeats {
			work.Amount += r.Works[source].Amount / float64(len(s.Repeats))
		}
		if work.Amount > 0 && s.Can.Live {
			all = append(all, work)
		}
	}
	return all
}

// works returns the work that overrides each side's own.
func (o *Options) works() []*recording.Work {
	works := []*recording.Work{o.Work, o.Work}
	for i, own := range []*recording.Work{o.BaseWork, o.NewWork} {
		if own != nil {
			works[i] = own
		}
	}
	return works
}

// Latency sums up how long one kind of operation took, in seconds. The
// percentiles are right to within a [recording.Bucket].
type Latency struct {
	// Of is the kind of operation, such as "request", "read", "write" or "sync".
	Of      string  `json:"of"`
	Count   float64 `json:"count"`
	Median  float64 `json:"median"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

func latencyOf(kind string, h recording.Histogram) Latency {
	return Latency{Of: kind, Count: h.Count(), Median: h.Quantile(0.5).Seconds(), P99: h.Quantile(0.99).Seconds(), Longest: h.Quantile(1).Seconds()}
}
