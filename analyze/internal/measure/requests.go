package measure

import (
	"cmp"
	"slices"

	"lull/analyze/internal/ledger"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/recording"
)

// LatencyOfRequests is the key of requests on sockets in Side.Latencies.
const LatencyOfRequests = "request"

// Served is what a side's requests on sockets show. Its counts are means for one repeat, but for the histogram of latencies.
type Served struct {
	Role requests.Role
	requests.Counts
	// Stalls come longest first.
	Stalls []Stall
}

// A Stall is a request that took far longer than the others.
type Stall struct {
	*requests.Request
	Run   *recording.Run
	Roots []*roots.Root
}

// A request's path is walked at about so many ticks, as the only one or as one of a class.
const stallProbes, classProbes = 128, 1024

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
	if last := s.Repeats[len(s.Repeats)-1]; last.Can.Live {
		s.Programs = requests.Programs(last.stretch, m.runs[last.Run].Walker.Task)
	}
	if s.Can.Requests == requests.None {
		for _, r := range s.Repeats {
			if r.Can.Live && !r.Can.Ticks && IsServer(s) {
				s.Held = append(s.Held, r.stretch.Held())
			}
		}
		return
	}
	s.Served = &Served{Role: s.Can.Requests}
	var stalls []Stall
	for _, r := range s.Repeats {
		s.Served.Add(&r.requests, 1/float64(len(s.Repeats)))
		for _, stall := range r.stretch.Stalls(&r.requests) {
			book := m.runs[r.Run].AccountRequests([]requests.Weighted{{Request: stall, Seconds: stall.Length().Seconds()}}, stallProbes, r.Can)
			stalls = append(stalls, Stall{stall, r.Run, roots.Group(book.Stacks, false, m.classifier)})
		}
	}
	s.AddLatencies(LatencyOfRequests, s.Served.Latencies)
	slices.SortStableFunc(stalls, func(a, b Stall) int { return cmp.Compare(b.Length(), a.Length()) })
	s.Served.Stalls = stalls[:min(len(stalls), requests.MostStalls)]
}

// RootsBetween returns the roots of the time of the requests whose latencies lie between two quantiles.
func (m *Measurer) RootsBetween(s *Side, low, high float64) []*roots.Root {
	var stacks []ledger.Stack
	for _, r := range s.Repeats {
		stacks = append(stacks, m.runs[r.Run].AccountRequests(r.stretch.Between(&r.requests, low, high), classProbes, r.Can).Stacks...)
	}
	return roots.Group(stacks, false, m.classifier)
}

// Program returns what a task did on sockets in the last repeat. It is never nil.
func (s *Side) Program(task path.Task) *requests.Program {
	return cmp.Or(s.Programs[task], &requests.Program{})
}

// LastWall is the length of the repeat that the Programs are of.
func (s *Side) LastWall() float64 { return s.Repeats[len(s.Repeats)-1].Ledger.Wall }

// IsServer reports whether the workload is a server that was attached to, which may have nothing to do.
func IsServer(s *Side) bool {
	return len(s.Run.Command) == 0 && (s.Run.Listens || s.Can.Requests == requests.Server)
}

// MayHideRequests reports whether requests can have been open unseen. A window finds those that came before it only over TCP.
func (r *Repeat) MayHideRequests() bool {
	return slices.ContainsFunc(r.Run.Slices[r.First:r.Last], func(slice recording.Slice) bool { return slice.Unseen > 0 }) &&
		slices.ContainsFunc(r.Run.Objects, func(o recording.Object) bool { return o.Kind == recording.ObjectUnix && o.Accepted })
}
