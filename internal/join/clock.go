package join

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"lull/recording"
)

const (
	// voters is how many of the server's longest requests are looked for among the calls.
	voters = 64
	// A request from before a recording or a window is dated to within a jiffy.
	jiffy = 10 * time.Millisecond
	// found is the share of the requests whose calls are expected to be among those that the client kept.
	found = 0.25
	// odds is by how much a shift must beat chance, and every shift that is apart from it.
	odds  = 1000
	apart = 50 * time.Millisecond
	// askedWithin is how far off a machine's own word on its clock may be.
	askedWithin = 1500 * time.Millisecond
	// farthest keeps the sums of times in range.
	farthest = 100 * 365 * 24 * time.Hour
)

// A call and its request begin the same time apart, give or take one of these. A wide one allows for a busy network and for
// clocks that drift. Only a narrow one tells calls apart that follow each other closely.
var jitters = []time.Duration{4 * time.Millisecond, 100 * time.Microsecond, apart / 2}

// place finds the server's shift from a link, and reports whether it then overlaps the first machine's run.
func (m *machine) place(l *link, first *machine) bool {
	byClock := min(max(m.Started.Sub(first.Started), -farthest), farthest)
	shift, aligned := l.align()
	// Windows may miss the true shift, and a load that repeats itself fits at many others.
	if m.asked && (m.hasWindows() || l.client.hasWindows()) {
		aligned = aligned && (l.client.shift+shift-byClock+m.Lead).Abs() <= askedWithin
	}
	if m.shift = byClock - m.Lead; aligned {
		m.shift = l.client.shift + shift
	}
	from, to := m.bounds()
	if m.Overlap = min(to, first.End()) - max(from, first.Start()); m.Overlap <= 0 {
		m.Problem = errNoOverlap
		return false
	}
	m.Lead, m.Aligned, m.Problem, m.placed = byClock-m.shift, aligned, nil, true
	return true
}

// align returns what turns the server's times into the client's, less the time that a request takes to arrive.
func (l *link) align() (shift time.Duration, aligned bool) {
	longest, calls := l.longestRequests(), map[*end][]candidate{}
	for _, r := range longest {
		if calls[r.client] == nil {
			calls[r.client] = candidates(r.client.turns)
		}
	}
	for _, jitter := range jitters {
		if shift, aligned = l.elect(longest, calls, jitter); aligned {
			return shift, true
		}
	}
	// If a connection is stuck through both runs, and those overlap at all, its call and its request are the same.
	for _, r := range longest {
		if call := r.client.turns[len(r.client.turns)-1]; l.server.isStuck(r.request) && l.client.isStuck(call) {
			return call.began - r.began, true
		}
	}
	return 0, false
}

func (m *machine) isStuck(r *request) bool {
	return r.Has(recording.RequestOpen) && r.began < m.Start() && int(r.slice) == len(m.Slices)-1
}

// A vote is the shift at which a request begins with a call that may be its own. Its weight is the logarithm of a likelihood ratio.
type vote struct {
	shift  time.Duration
	weight float64
}

// elect has each long request vote for every call on its connection that is long enough. The true shift gets a vote from most of them, and
// any other only by chance. Nothing is found where the load is too regular, or where the two ends kept different requests, as in windows.
func (l *link) elect(longest []voter, calls map[*end][]candidate, jitter time.Duration) (shift time.Duration, aligned bool) {
	length := float64(max(l.client.End()-l.client.Start(), 1))
	var votes []vote
	var shifts []time.Duration
	var unvoted float64 // the weight of a shift that has no votes
	for _, r := range longest {
		shifts = shifts[:0]
		least := r.Length() - jitter
		for _, call := range calls[r.client] {
			// No request may vote twice for one shift.
			if shift := call.began - r.began; call.length >= least && (len(shifts) == 0 || shift >= shifts[len(shifts)-1]+jitter) {
				shifts = append(shifts, shift)
			}
		}
		if chance := float64(len(shifts)) * float64(jitter) / length; chance > 0 && chance < found/2 {
			missed := math.Log((1 - found) / (1 - chance))
			unvoted += missed
			for _, shift := range shifts {
				votes = append(votes, vote{shift, math.Log(found/chance) - missed})
			}
		}
	}
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Compare(a.shift, b.shift) })
	sums, sum, from := make([]vote, len(votes)), 0.0, 0
	for i, v := range votes {
		for sum += v.weight; votes[from].shift <= v.shift-jitter; from++ {
			sum -= votes[from].weight
		}
		sums[i] = vote{votes[(from+i)/2].shift, sum}
	}
	var best, rival vote
	for _, v := range sums {
		if v.weight > best.weight {
			best = v
		}
	}
	for _, v := range sums {
		if v.weight > rival.weight && (v.shift-best.shift).Abs() > apart {
			rival = v
		}
	}
	tried := 2 * length / float64(jitter)
	return best.shift, best.weight+unvoted > math.Log(odds*tried) && best.weight-rival.weight > math.Log(odds)
}

// A candidate is a call, in a form that is quick to go through. One that is open may turn out to have any length.
type candidate struct{ began, length time.Duration }

// candidates come in order.
func candidates(calls []*request) []candidate {
	all := make([]candidate, len(calls))
	for i, call := range calls {
		if all[i] = (candidate{call.began, call.Length()}); call.Has(recording.RequestOpen) {
			all[i].length = farthest
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(a.began, b.began) })
	return all
}

// A voter is a request, with the other end of its connection.
type voter struct {
	*request
	client *end
}

// longestRequests returns the voters, longest first. A request that several windows saw is among them once.
func (l *link) longestRequests() (longest []voter) {
	before := func(a voter, b *request) int {
		return cmp.Or(cmp.Compare(b.Length(), a.Length()), cmp.Compare(a.began, b.began), cmp.Compare(a.Connection, b.Connection))
	}
	for _, c := range slices.Concat(slices.Collect(maps.Values(l.connections))...) {
		for i, r := range c.server.turns {
			if i+1 < len(c.server.turns) && r.Has(recording.RequestOpen) && (c.server.turns[i+1].began-r.began).Abs() <= jiffy {
				continue
			}
			if len(longest) < voters || before(longest[voters-1], r) > 0 {
				at, _ := slices.BinarySearchFunc(longest, r, before)
				longest = slices.Insert(longest[:min(len(longest), voters-1)], at, voter{r, c.client})
			}
		}
	}
	return longest
}
