package governor

import (
	"cmp"
	"slices"
	"time"

	"lull/recording"
)

// longestTimed is the age up to which a sample has a request's time. Older ones are few, and the window has every one of them.
const longestTimed = 250 * time.Millisecond

// takeTimed gives the servers whose requests were timed throughout a slice the latencies of that sample. Their counts stay.
func (e *Estimator) takeTimed(slice *recording.Slice, w *Window) {
	all, timed := e.totalsByFlow(slice.RequestTotals), e.totalsByFlow(w.Timed)
	for key, sample := range timed {
		// A sample of a few says less than a window in which as many were seen.
		if count(sample) < enoughEvents {
			delete(timed, key)
			continue
		}
		ratio := count(all[key]) / count(sample)
		slice.RequestTotals = slices.DeleteFunc(slice.RequestTotals, func(t recording.RequestTotal) bool { return e.flowOf(t.Thread, t.Client) == key })
		slice.RequestTotals = append(slice.RequestTotals, scaledTotals(sample, ratio)...)
	}
	slices.SortStableFunc(slice.RequestTotals, func(a, b recording.RequestTotal) int { return cmp.Compare(a.Thread, b.Thread) })
	for i := range slice.RequestSpans {
		r := &slice.RequestSpans[i]
		if timed[e.flowOf(r.Thread, r.Has(recording.RequestClient))] != nil && r.Has(recording.RequestCut) && r.Length() < longestTimed {
			r.Flags |= recording.RequestTimed
		}
	}
}

// scaledTotals merges the totals that are alike.
func scaledTotals(sample []recording.RequestTotal, ratio float64) (totals []recording.RequestTotal) {
	places := map[recording.RequestTotal]int{}
	var counts, firsts rounder
	for _, t := range sample {
		like := recording.RequestTotal{Thread: t.Thread, Server: t.Server, Bucket: t.Bucket}
		at, known := places[like]
		if !known {
			at, places[like], totals = len(totals), len(totals), append(totals, like)
		}
		sum := &totals[at]
		sum.Count, sum.First = sum.Count+counts.round(float64(t.Count)*ratio), sum.First+firsts.round(float64(t.First)*ratio)
		sum.Latency += scale(min(t.Latency, time.Duration(t.Count)*longestTimed), ratio)
	}
	return slices.DeleteFunc(totals, func(t recording.RequestTotal) bool { return t.Count == 0 })
}
