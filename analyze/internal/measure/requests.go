package measure

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze/internal/ledger"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/recording"
)

// LatencyOfRequests is the key of requests on sockets in Side.Latencies.
const LatencyOfRequests = "request"

// Served is what a side's requests on sockets show. Its counts are means for one repeat.
type Served struct {
	Role           requests.Role
	Finished, Open float64
	Longest        time.Duration
	Stalls         []Stall
}

// A Stall has Roots unless it is Parked.
type Stall struct {
	requests.Stall
	Run   *recording.Run
	Roots []*roots.Root
}

// AddLatencies adds to the histogram of one kind of operation.
func (s *Side) AddLatencies(kind string, more recording.Histogram) {
	if s.Latencies == nil {
		s.Latencies = map[string]recording.Histogram{}
	}
	sum := s.Latencies[kind]
	sum.Merge(more)
	s.Latencies[kind] = sum
}

func (m *Measurer) measureRequests(s *Side) {
	role := s.Can.Requests
	if role == requests.None {
		return
	}
	s.Served = &Served{Role: role}
	var stalls []Stall
	for _, r := range s.Repeats {
		s.AddLatencies(LatencyOfRequests, r.requests.Latencies)
		s.Served.Finished += r.requests.Finished / float64(len(s.Repeats))
		s.Served.Open += r.requests.Open / float64(len(s.Repeats))
		s.Served.Longest = max(s.Served.Longest, r.requests.Longest)
		for _, stall := range requests.Stalls(r.Stretch, role, r.requests.Latencies.Quantile(0.5)) {
			found := Stall{Stall: stall, Run: r.Run}
			if !stall.Parked {
				found.Roots = roots.Group(m.runs[r.Run].AccountRequests([]requests.Request{stall.Request}, r.Can).Stacks, false, m.classifier)
			}
			stalls = append(stalls, found)
		}
	}
	slices.SortStableFunc(stalls, func(a, b Stall) int {
		if a.Parked != b.Parked {
			return cmp.Compare(len(b.Roots), len(a.Roots))
		}
		return cmp.Compare(b.Seconds, a.Seconds)
	})
	s.Served.Stalls = stalls[:min(len(stalls), requests.MostStalls)]
}

// RootsBetween returns the roots of the time of the requests whose latencies lie between two quantiles.
func (m *Measurer) RootsBetween(s *Side, low, high float64) []*roots.Root {
	var stacks []ledger.Stack
	for _, r := range s.Repeats {
		picked := requests.Between(r.Stretch, s.Can.Requests, &r.requests, low, high)
		stacks = append(stacks, m.runs[r.Run].AccountRequests(picked, r.Can).Stacks...)
	}
	return roots.Group(stacks, false, m.classifier)
}

// IsServer reports whether the workload is a server that was attached to, which may have nothing to do.
func IsServer(s *Side) bool {
	return len(s.Run.Command) == 0 && (s.Run.Listens || s.Can.Requests == requests.Server)
}
