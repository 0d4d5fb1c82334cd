package governor

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"lull/recording"
)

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
		if f.learn(count(finished[key]), open[key], progress{math.NaN(), f.sum(calls), math.NaN()}); finished[key] != nil {
			f.totals = finished[key]
		}
		f.settle(f.sum(calls), count(finished[key]))
		maps.DeleteFunc(f.threads, func(id recording.ThreadID, _ bool) bool { return e.Run.Threads[id].End != 0 })
	}
}

// requestTotals takes the number of requests from the counters. Their time is the number that were open in the
// window, times the slice's length. The quotient is then the latency of the workload when nothing slows it.
func (e *Estimator) requestTotals(w *Window, gap *recording.Slice, ended *Poll) (all []recording.RequestTotal) {
	activity := slices.Concat(w.Activity, gap.Activity)
	e.regroup(w.Start, w.End, activity)
	seen, open := e.byFlow(&w.Slice)
	for _, r := range w.RequestSpans {
		if _, end := w.RequestBounds(&r); end > w.Closed.At && !r.Has(recording.RequestOpen) { // it was open at the poll
			open[e.flowOf(r.Thread, r.Has(recording.RequestClient))] += float64(r.Count)
		}
	}
	e.noteTurnover()
	e.takeNewThreads(w.Start, activity)
	ratios, totals := map[Flow]float64{}, slices.Clone(w.RequestTotals)
	follows := e.timeline.end() == w.Start && w.Start > 0
	seenCalls, unseenCalls := callsByThread(&w.Slice), callsByThread(gap)
	for key, f := range e.flows {
		n, during := count(seen[key]), f.progress(e.Run, key, &w.Opened, &w.Closed, seenCalls, w.Switched[0])
		later, lesson := f.progress(e.Run, key, &w.Closed, ended, unseenCalls, w.Switched[1]), during
		missed := float64(w.Opened.sockets(&w.Closed, key).Late)
		if !follows { // those that the first survey found open may have ended before the window began
			missed, lesson[bySegments] = 0, min(during[bySegments], max(n, during[bySegments]-float64(w.Opened.Sockets[key].Open)))
		}
		// A window's edges may cut more requests than it has whole. The calls are then better learnt from whole slices.
		segmented := !math.IsNaN(during[bySegments]+later[bySegments]) && later[bySegments] > 0
		if f.requests[byCalls] > n+missed && (segmented || e.Run.Threads[key.Process].End != 0) {
			lesson[byCalls] = math.NaN()
		}
		f.learn(n+missed, open[key], lesson)
		unseen := f.unseen(n, stretch(w, gap.End), during, later, follows)
		if segmented && math.IsNaN(lesson[byCalls]) {
			f.learn(n+unseen, open[key], progress{math.NaN(), during[byCalls] + later[byCalls], math.NaN()})
		}
		f.settle(during[byCalls]+later[byCalls], n+unseen)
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
			kept[like] += float64(r.Count) * max(0, float64(slice.Start-max(began, e.timeline.end()))+stretch*float64(max(0, ended-slice.Start)))
		}
	}
	for i := range totals {
		t := &totals[i]
		like := recording.RequestTotal{Thread: t.Thread, Client: t.Client, Server: t.Server, Bucket: t.Bucket}
		t.Latency = scale(1, max(0, float64(t.Latency)-older[like])*by(e.flowOf(t.Thread, t.Client))+kept[like])
	}
}
