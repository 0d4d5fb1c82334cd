package governor

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"lull/recording"
)

// progress holds the counters that may grow with a flow's requests, best first: its segments, and its threads' reads and writes and their switches.
type progress [3]float64

func (p *progress) add(c Counters) { p[1], p[2] = p[1]+float64(c.Calls), p[2]+float64(c.Switches) }

func (p *Poll) segments(later *Poll, flow Flow) float64 {
	before, was := p.Segments[flow]
	if after, is := later.Segments[flow]; was && is {
		return float64(after - before)
	}
	return 0
}

// A flow is what recent windows showed of one.
type flow struct {
	// requests were finished while the counters grew by so much.
	requests float64
	counters progress
	// threads finished them, and totals are those of the last window that had any.
	threads map[recording.ThreadID]bool
	totals  []recording.RequestTotal
}

const (
	// remembered is the number of earlier windows' requests that still count. More would be slow to follow a change in the mix.
	remembered = 1000
	// mostSlowed is how many times faster a workload may be without the hooks. Beyond it, the load has risen.
	mostSlowed = 1.5
)

func (f *flow) progress(key Flow, from, to *Poll) progress {
	p := progress{from.segments(to, key)}
	for id := range f.threads {
		p.add(from.growth(to, id))
	}
	return p
}

// unseen returns the number of requests that were finished in a gap, given those of its window.
func (f *flow) unseen(key Flow, seen float64, w *Window, ended *Poll) float64 {
	kept, grown, later := min(0.9, remembered/max(f.requests, 1)), f.progress(key, &w.Opened, &w.Closed), f.progress(key, &w.Closed, ended)
	f.requests = kept*f.requests + seen
	for i := range f.counters {
		f.counters[i] = kept*f.counters[i] + grown[i]
	}
	best := slices.IndexFunc(f.counters[:], func(events float64) bool { return events >= f.requests/2 })
	if best < 0 {
		return seen * (stretch(w, ended.At) - 1)
	}
	estimate := later[best] * f.requests / f.counters[best]
	// Most requests are one segment. A few windows count the two apart only by those that cross their edges.
	if best == 0 && math.Abs(f.counters[0]-f.requests) <= 2*math.Sqrt(f.requests) {
		estimate = later[0]
	}
	if seen == 0 && estimate < count(f.totals)/10 {
		return 0 // a server that hangs still gets requests, and its timers still wake it
	}
	return estimate
}

func count(totals []recording.RequestTotal) (sum float64) {
	for _, t := range totals {
		sum += float64(t.Count)
	}
	return sum
}

func (e *Estimator) flowOf(thread recording.ThreadID, client bool) Flow {
	return Flow{e.Run.Threads[thread].Leader, client}
}

// requestTotals takes the number of requests from the counters. Their time is the number that were open in the
// window, times the slice's length. The quotient is then the latency of the workload when nothing slows it.
func (e *Estimator) requestTotals(w *Window, gap *recording.Slice, ended *Poll) (all []recording.RequestTotal) {
	seen, open := map[Flow][]recording.RequestTotal{}, map[Flow]bool{}
	for _, t := range w.RequestTotals {
		key := e.flowOf(t.Thread, t.Client)
		e.flows[key] = cmp.Or(e.flows[key], &flow{threads: map[recording.ThreadID]bool{}})
		seen[key], e.flows[key].threads[t.Thread] = append(seen[key], t), true
	}
	for _, r := range w.RequestSpans {
		if r.Has(recording.RequestOpen) {
			open[e.flowOf(r.Thread, r.Has(recording.RequestClient))] = true
		}
	}
	ratios, totals := map[Flow]float64{}, slices.Clone(w.RequestTotals)
	for key, f := range e.flows {
		if n := count(seen[key]); n > 0 {
			f.totals, ratios[key] = seen[key], 1+f.unseen(key, n, w, ended)/n
		} else if ratios[key] = f.unseen(key, 0, w, ended) / count(f.totals); ratios[key] > 0 {
			for _, t := range f.totals {
				if t.Latency = scale(t.Latency, ratios[key]); open[key] {
					t.Latency = 0 // those that the window saw open have the time
				}
				all = append(all, t)
			}
		}
		if maps.DeleteFunc(f.threads, func(id recording.ThreadID, _ bool) bool { _, lives := ended.Threads[id]; return !lives }); len(f.threads) == 0 {
			delete(e.flows, key)
		}
	}
	e.scaleLatencies(&w.Slice, totals, func(key Flow) float64 { return min(max(stretch(w, gap.End), ratios[key]/mostSlowed), ratios[key]) })
	all = append(all, totals...)
	slices.SortStableFunc(all, func(a, b recording.RequestTotal) int { return cmp.Compare(a.Thread, b.Thread) })
	rounders := map[Flow]*[2]rounder{}
	for i := range all {
		t := &all[i]
		key := e.flowOf(t.Thread, t.Client)
		rounders[key] = cmp.Or(rounders[key], new([2]rounder))
		t.Count, t.First = rounders[key][0].round(float64(t.Count)*ratios[key]), rounders[key][1].round(float64(t.First)*ratios[key])
	}
	return slices.DeleteFunc(all, func(t recording.RequestTotal) bool { return t.Count == 0 })
}

// scaleLatencies scales the part of some totals' time that lies in their slice. What lies before it stays as it is, as far
// back as the last slice that was made of a window. That has counted its own part already.
func (e *Estimator) scaleLatencies(slice *recording.Slice, totals []recording.RequestTotal, by func(Flow) float64) {
	const uncounted = recording.RequestOpen | recording.RequestUnanswered | recording.RequestConnecting | recording.RequestResent
	earlier, kept := map[recording.RequestTotal]float64{}, map[recording.RequestTotal]float64{}
	for _, r := range slice.RequestSpans {
		if began, _ := slice.RequestBounds(&r); began < slice.Start && !r.Has(uncounted) {
			like := recording.RequestTotal{Thread: r.Finisher, Client: r.Has(recording.RequestClient), Server: r.Server, Bucket: recording.BucketOf(r.Length())}
			earlier[like] += float64(r.Count) * float64(slice.Start-began)
			kept[like] += float64(r.Count) * float64(slice.Start-max(began, e.timeline.end()))
		}
	}
	for i := range totals {
		t := &totals[i]
		like := recording.RequestTotal{Thread: t.Thread, Client: t.Client, Server: t.Server, Bucket: t.Bucket}
		t.Latency = scale(1, max(0, float64(t.Latency)-earlier[like])*by(e.flowOf(t.Thread, t.Client))+kept[like])
	}
}
