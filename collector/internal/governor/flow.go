package governor

import (
	"math"

	"lull/recording"
)

// progress holds the counters that may grow with a flow's requests, best first: its segments, and its threads' reads and writes and their switches.
type progress [3]float64

const (
	bySegments = iota
	byCalls
	bySwitches
)

// usual is what most requests take: a segment each way, and a read and a write.
var usual = progress{bySegments: 1, byCalls: 2}

func (p *progress) add(c Counters) {
	p[byCalls], p[bySwitches] = p[byCalls]+float64(c.Calls), p[bySwitches]+float64(c.Switches)
}

// A flow is what recent slices showed of one.
type flow struct {
	// Each counter grew by so much while so many requests were finished.
	counters, requests progress
	// threads finished them, and totals are those of the last slice that had any.
	threads map[recording.ThreadID]bool
	totals  []recording.RequestTotal
	// mostOpen is the most requests that were lately open at once. So many may be half done at the edge of a window.
	mostOpen float64
	// begun is by how many requests the reads and writes are ahead of those counted, since open ones have made some.
	begun float64
	// mostUsed is the most connections that were lately in use. A reply on each may overtake a survey of them.
	mostUsed float64
	// turnover counts down the slices since one of its threads ended. mixed is true if it took new ones on trust in this slice.
	turnover int
	mixed    bool
}

const (
	// remembered is the number of earlier requests that still count. More would be slow to follow a change in the mix.
	remembered = 1000
	// mostSlowed is how many times faster a workload may be without the hooks. Beyond it, the load has risen.
	mostSlowed = 1.5
)

// callsByThread counts the reads and writes in a slice, also of threads that have ended.
func callsByThread(slice *recording.Slice) map[recording.ThreadID]float64 {
	calls := map[recording.ThreadID]float64{}
	for _, a := range slice.Activity {
		calls[a.Thread] += float64(a.ReadCalls + a.WriteCalls)
	}
	return calls
}

func (f *flow) sum(byThread map[recording.ThreadID]float64) (sum float64) {
	for id := range f.threads {
		sum += byThread[id]
	}
	return sum
}

// progress is NaN for a counter that went with its sockets or threads. An outsider's are read only at the polls.
func (f *flow) progress(run *recording.Run, key Flow, from, to *Poll, calls, switches map[recording.ThreadID]float64) progress {
	sockets := from.sockets(to, key)
	p := progress{float64(sockets.Segments), f.sum(calls)}
	for id := range f.threads {
		_, was := from.Threads[id]
		switch _, is := to.Threads[id]; {
		case was && is:
			p[bySwitches] += float64(from.growth(to, id).Switches)
		case run.Threads[id].Outside:
			p[bySwitches] = math.NaN()
		default:
			p[bySwitches] += switches[id]
		}
	}
	if _, found := to.Sockets[key]; !found || !sockets.whole() {
		p[bySegments] = math.NaN()
	}
	f.mostUsed = max(0.9*f.mostUsed, float64(sockets.Used))
	return p
}

func (f *flow) learn(finished, open float64, grown progress) {
	f.mostOpen = max(0.9*f.mostOpen, open)
	for i, events := range grown {
		if !math.IsNaN(events) {
			kept := min(0.9, max(remembered, 10*f.mostOpen)/max(f.requests[i], 1))
			f.counters[i], f.requests[i] = kept*f.counters[i]+events, kept*f.requests[i]+finished
		}
	}
}

// perRequest returns how much a counter grows for each request. That is mostly a whole number, from which a few
// windows differ only by the requests that cross their edges.
func (f *flow) perRequest(counter int) float64 {
	ratio := f.counters[counter] / f.requests[counter]
	whole := max(1, math.Round(ratio))
	astray := 2*math.Sqrt(f.requests[counter]) + f.mostOpen
	if counter == bySegments && ratio < 1 {
		astray += f.mostUsed
	}
	if least := usual[counter]; least > 0 && ratio > least && f.counters[counter]/least-f.requests[counter] <= astray {
		return least // until the windows have shown more than their edges can explain
	}
	if counter != bySwitches && math.Abs(f.counters[counter]/whole-f.requests[counter]) <= astray {
		return whole
	}
	return ratio
}

// atEdge bounds a number of requests by how many the edges of a window can cut.
func (f *flow) atEdge(requests float64) float64 {
	most := 2 * max(f.mostOpen, f.mostUsed)
	return max(-most, min(most, requests))
}

// settle takes the reads and writes of a slice, and the requests that were counted in it.
func (f *flow) settle(calls, counted float64) {
	if f.counters[byCalls] > 0 && f.requests[byCalls] > 0 {
		f.begun = f.atEdge(f.begun + calls/f.perRequest(byCalls) - counted)
	} else {
		f.begun = f.atEdge(f.begun + calls/usual[byCalls])
	}
}

// unseen returns the number of requests that were finished in a gap, given those of its window and the counters' growth in both.
// A survey of sockets takes time, so the edge between the two is blurred. What that moves cancels in their sum,
// if the window follows a gap. Otherwise the slice before has counted what was finished during the first survey.
func (f *flow) unseen(seen, stretch float64, during, later progress, follows bool) float64 {
	if f.requests[bySegments]+f.counters[bySegments] == 0 && later[bySegments] > 0 {
		return later[bySegments] // they are so rare that no window has seen a segment, and most take one
	}
	for counter, events := range later {
		if counter == byCalls && f.mixed {
			continue // a new thread may have other work, which adds far more to the reads and writes than to the switches
		}
		if math.IsNaN(events) || f.requests[counter] == 0 || f.counters[counter]+f.mostOpen < f.requests[counter]/2 || f.counters[counter]+events == 0 {
			continue
		}
		estimate := events / f.perRequest(counter)
		switch moved := during[counter]/f.perRequest(counter) - seen; {
		case counter == byCalls:
			estimate = max(0, estimate+f.atEdge(f.begun+moved))
		case counter == bySegments && !math.IsNaN(moved) && (follows || moved < 0):
			estimate = max(0, estimate+moved)
		}
		if seen == 0 && estimate < count(f.totals)/10 {
			return 0 // a server that hangs still gets requests, and its timers still wake it
		}
		return estimate
	}
	return seen * (stretch - 1)
}
