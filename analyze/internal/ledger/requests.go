package ledger

import (
	"maps"
	"slices"
	"sort"

	"lull/analyze/cause"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/tally"
)

// AccountRequests splits the time of some requests along their paths, at about so many ticks in all. Only the Stacks and
// Causes of the result mean anything. What lies before the recording began is left out.
func (r *Run) AccountRequests(some []requests.Weighted, probes float64, level capability.Capabilities) *Ledger {
	bySlice, unknown := map[int][]attribute.Probe{}, 0.0
	var total float64
	for _, request := range some {
		total += request.Seconds
	}
	for n, request := range some {
		// A fixed offset would always miss the same part of requests that are alike.
		if request.Request == nil || !r.probe(request, 1+int(probes*tally.Quotient(request.Seconds, total)), path.Dice(n+1), bySlice) {
			unknown += request.Seconds
		}
	}
	order, first, last := slices.Sorted(maps.Keys(bySlice)), 0, 0
	if len(order) > 0 {
		first, last = order[0], order[len(order)-1]+1
	}
	t := newTotals(r.Run, r.Walker, first, last, level)
	attributor := attribute.New(r.Run, r.weights, r.shares, true, r.Walker, len(order))
	t.add(place{cause: cause.Unknown, lost: true}, unknown)
	for _, n := range order {
		for _, end := range attributor.Probe(n, bySlice[n]) {
			r.addThread(t, n, end)
		}
	}
	return t.finish()
}

// probe spreads up to so many probes evenly over a request's ticks, and reports whether it has any.
func (r *Run) probe(request requests.Weighted, most int, offset float64, bySlice map[int][]attribute.Probe) bool {
	var all []attribute.Probe
	var in []int
	first := sort.Search(len(r.Slices), func(i int) bool { return r.Slices[i].End > request.From })
	for n := first; n < len(r.Slices) && r.Slices[n].Start < request.To; n++ {
		for _, tick := range path.Ticks(nil, &r.Slices[n], request.From, request.To) {
			all, in = append(all, attribute.Probe{Request: request.Request, Tick: tick, Seconds: path.Period(&r.Slices[n]).Seconds()}), append(in, n)
		}
	}
	count := min(len(all), most)
	nth := func(i int) int { return int((float64(i) + offset) * float64(len(all)) / float64(count)) }
	var periods float64
	for i := range count {
		periods += all[nth(i)].Seconds
	}
	for i := range count {
		probe := all[nth(i)]
		probe.Seconds *= request.Seconds / periods
		bySlice[in[nth(i)]] = append(bySlice[in[nth(i)]], probe)
	}
	return count > 0
}
