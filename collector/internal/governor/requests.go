package governor

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"lull/recording"
)

// progress holds the counters that may grow with a flow's requests, best first: its segments, and its threads' reads and writes and their switches.
type progress [3]float64

const (
	bySegments = iota
	byCalls
	bySwitches
)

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
	// open is how many were open at the end of the last slice that was seen whole.
	open float64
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

// finishing returns the reads and writes of finished requests, given all and how many more requests are open. Each of those has made one.
func finishing(calls, opened float64) float64 {
	if calls == 0 || calls < math.Abs(opened) {
		return calls // they are made by other system calls
	}
	return calls - opened
}

// progress is NaN for a counter that went with its sockets or threads. An outsider's are read only at the polls.
func (f *flow) progress(run *recording.Run, key Flow, from, to *Poll, calls, switches map[recording.ThreadID]float64) progress {
	sockets := from.sockets(to, key)
	p := progress{float64(sockets.Segments), finishing(f.sum(calls), float64(sockets.Open))}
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
	if counter != bySwitches && math.Abs(f.counters[counter]/whole-f.requests[counter]) <= astray {
		return whole
	}
	return ratio
}

// unseen returns the number of requests that were finished in a gap, given those of its window and the counters' growth in both.
// A survey of sockets takes time, so the edge between the two is blurred. What that moves cancels in their sum,
// if the window follows a gap. Otherwise the slice before has counted what was finished during the first survey.
func (f *flow) unseen(seen, missed, stretch float64, during, later progress, follows bool) float64 {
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
		if moved := during[counter]/f.perRequest(counter) - seen; counter == bySegments && !math.IsNaN(moved) && (follows || moved < 0) {
			estimate = max(0, estimate+moved)
		} else {
			estimate += missed
		}
		if seen == 0 && estimate < count(f.totals)/10 {
			return 0 // a server that hangs still gets requests, and its timers still wake it
		}
		return estimate
	}
	return seen * (stretch - 1)
}

func count(totals []recording.RequestTotal) (sum float64) {
	for _, t := range totals {
		sum += float64(t.Count)
	}
	return sum
}

func (e *Estimator) flowOf(thread recording.ThreadID, client bool) Flow {
	id := e.Run.Threads[thread].Leader
	if leader := &e.Run.Threads[id]; e.started[leader.Process] && (leader.End != 0 || leader.Start > e.seenUntil) {
		return Flow{Program: leader.Process, Client: client}
	}
	return Flow{Process: id, Client: client}
}

func (e *Estimator) totalsByFlow(totals []recording.RequestTotal) map[Flow][]recording.RequestTotal {
	all := map[Flow][]recording.RequestTotal{}
	for _, t := range totals {
		all[e.flowOf(t.Thread, t.Client)] = append(all[e.flowOf(t.Thread, t.Client)], t)
	}
	return all
}

// byFlow returns the requests that were finished in a slice, and the number that it left open.
func (e *Estimator) byFlow(slice *recording.Slice) (finished map[Flow][]recording.RequestTotal, open map[Flow]float64) {
	finished, open = e.totalsByFlow(slice.RequestTotals), map[Flow]float64{}
	for _, t := range slice.RequestTotals {
		key := e.flowOf(t.Thread, t.Client)
		e.flows[key] = cmp.Or(e.flows[key], &flow{threads: map[recording.ThreadID]bool{}})
		e.flows[key].threads[t.Thread] = true
	}
	for _, r := range slice.RequestSpans {
		if r.Has(recording.RequestOpen) {
			key := e.flowOf(r.Thread, r.Has(recording.RequestClient))
			e.flows[key] = cmp.Or(e.flows[key], &flow{threads: map[recording.ThreadID]bool{}})
			e.flows[key].threads[r.Thread] = true
			open[key] += float64(r.Count)
		}
	}
	return finished, open
}

// learnFlows takes a slice that was seen whole. The first window may be too short to finish any request.
func (e *Estimator) learnFlows(slice *recording.Slice) {
	e.regroup(slice.Start, slice.End, slice.Activity)
	finished, open := e.byFlow(slice)
	e.noteTurnover()
	calls := callsByThread(slice)
	for key, f := range e.flows {
		if f.learn(count(finished[key]), open[key], progress{math.NaN(), finishing(f.sum(calls), open[key]-f.open), math.NaN()}); finished[key] != nil {
			f.totals = finished[key]
		}
		f.open = open[key]
		maps.DeleteFunc(f.threads, func(id recording.ThreadID, _ bool) bool { return e.Run.Threads[id].End != 0 })
	}
}

// requestTotals takes the number of requests from the counters. Their time is the number that were open in the
// window, times the slice's length. The quotient is then the latency of the workload when nothing slows it.
func (e *Estimator) requestTotals(w *Window, gap *recording.Slice, ended *Poll) (all []recording.RequestTotal) {
	e.regroup(w.Start, w.End, slices.Concat(w.Activity, gap.Activity))
	seen, open := e.byFlow(&w.Slice)
	for _, r := range w.RequestSpans {
		if _, end := w.RequestBounds(&r); end > w.Closed.At && !r.Has(recording.RequestOpen) { // it was open at the poll
			open[e.flowOf(r.Thread, r.Has(recording.RequestClient))] += float64(r.Count)
		}
	}
	e.noteTurnover()
	e.takeNewThreads(w, gap)
	ratios, totals := map[Flow]float64{}, slices.Clone(w.RequestTotals)
	follows := e.timeline.end() == w.Start && w.Start > 0
	seenCalls, unseenCalls := callsByThread(&w.Slice), callsByThread(gap)
	for key, f := range e.flows {
		n, during := count(seen[key]), f.progress(e.Run, key, &w.Opened, &w.Closed, seenCalls, w.Switched[0])
		var missed float64
		if follows {
			missed = float64(w.Opened.sockets(&w.Closed, key).Late)
		}
		later, lesson := f.progress(e.Run, key, &w.Closed, ended, unseenCalls, w.Switched[1]), during
		// A window's edges may cut more requests than it has whole. The calls are then better learnt from whole slices.
		segmented := !math.IsNaN(during[bySegments]+later[bySegments]) && later[bySegments] > 0
		if f.requests[byCalls] > n+missed && (segmented || e.Run.Threads[key.Process].End != 0) {
			lesson[byCalls] = math.NaN()
		}
		f.learn(n+missed, open[key], lesson)
		unseen := f.unseen(n, missed, stretch(w, gap.End), during, later, follows)
		if segmented && math.IsNaN(lesson[byCalls]) {
			f.learn(n+unseen, open[key], progress{math.NaN(), during[byCalls] + later[byCalls], math.NaN()})
		}
		var like []recording.RequestTotal
		if n == 0 && unseen > 0 {
			like = e.likeOpen(w, key, scale(gap.End-w.Start, open[key]/max(unseen, 1)))
		}
		switch {
		case n > 0:
			f.totals, ratios[key] = seen[key], 1+unseen/n
		case like != nil:
			all, ratios[key] = append(all, like...), unseen/count(like)
		case unseen > 0 && len(f.threads) > 0:
			ratios[key] = unseen / max(count(f.totals), 1)
			first := slices.Min(slices.Collect(maps.Keys(f.threads)))
			for _, t := range f.totals {
				if !f.threads[t.Thread] {
					t.Thread = first
				}
				t.Latency = scale(t.Latency, ratios[key])
				all = append(all, t)
			}
		}
		maps.DeleteFunc(f.threads, func(id recording.ThreadID, _ bool) bool { _, lives := ended.Threads[id]; return !lives })
	}
	e.scaleLatencies(&w.Slice, totals, stretch(w, gap.End), func(key Flow) float64 { return min(max(stretch(w, gap.End), ratios[key]/mostSlowed), ratios[key]) })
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

// likeOpen returns totals for a flow's requests that a window left open, as if they had all taken some latency. Their spans have the time.
func (e *Estimator) likeOpen(w *Window, key Flow, latency time.Duration) (totals []recording.RequestTotal) {
	for _, r := range w.RequestSpans {
		if r.Has(recording.RequestOpen) && e.flowOf(r.Thread, r.Has(recording.RequestClient)) == key {
			totals = append(totals, recording.RequestTotal{Thread: r.Thread, Client: key.Client, Server: r.Server, Count: r.Count, Bucket: recording.BucketOf(latency)})
		}
	}
	return totals
}

// scaleLatencies scales the part of some totals' time that lies in their slice: by stretch if the request was open at its start, as those
// that a window leaves open are, and else as given. What lies before the slice stays as it is, as far back as the last one that was
// made of a window. That has counted its own part already.
func (e *Estimator) scaleLatencies(slice *recording.Slice, totals []recording.RequestTotal, stretch float64, by func(Flow) float64) {
	const uncounted = recording.RequestOpen | recording.RequestUnanswered | recording.RequestConnecting | recording.RequestResent
	older, kept := map[recording.RequestTotal]float64{}, map[recording.RequestTotal]float64{}
	for _, r := range slice.RequestSpans {
		if began, ended := slice.RequestBounds(&r); began < slice.Start && !r.Has(uncounted) {
			like := recording.RequestTotal{Thread: r.Finisher, Client: r.Has(recording.RequestClient), Server: r.Server, Bucket: recording.BucketOf(r.Length())}
			older[like] += float64(r.Count) * float64(r.Length())
			kept[like] += float64(r.Count) * (float64(slice.Start-max(began, e.timeline.end())) + stretch*float64(ended-slice.Start))
		}
	}
	for i := range totals {
		t := &totals[i]
		like := recording.RequestTotal{Thread: t.Thread, Client: t.Client, Server: t.Server, Bucket: t.Bucket}
		t.Latency = scale(1, max(0, float64(t.Latency)-older[like])*by(e.flowOf(t.Thread, t.Client))+kept[like])
	}
}
