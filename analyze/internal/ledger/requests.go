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
)

// mostProbes bounds the ticks at which one request's path is walked.
const mostProbes = 256

// AccountRequests splits the time of some requests along their paths. Only the Stacks and Causes of the result
// mean anything. What lies before the recording began is left out.
func (r *Run) AccountRequests(some []requests.Request, level capability.Capabilities) *Ledger {
	bySlice, unknown := map[int][]attribute.Probe{}, 0.0
	for _, request := range some {
		if !r.probe(request, max(2, mostProbes/len(some)), bySlice) {
			unknown += request.Seconds
		}
	}
	order, first, last := slices.Sorted(maps.Keys(bySlice)), 0, 0
	if len(order) > 0 {
		first, last = order[0], order[len(order)-1]+1
	}
	t := newTotals(r.Run, r.walker, first, last, level)
	attributor := attribute.New(r.Run, r.weightsFor(level), r.shares, true, r.walker, len(order))
	t.add(place{cause: cause.Unknown, lost: true}, unknown)
	for _, n := range order {
		for _, visit := range attributor.Probe(n, bySlice[n]) {
			r.addThread(t, n, visit)
		}
	}
	return t.finish()
}

// probe spreads up to so many probes evenly over a request's ticks, and reports whether it has any.
func (r *Run) probe(request requests.Request, most int, bySlice map[int][]attribute.Probe) bool {
	var all []attribute.Probe
	var in []int
	first := sort.Search(len(r.Slices), func(i int) bool { return r.Slices[i].End > request.From })
	for n := first; n < len(r.Slices) && r.Slices[n].Start < request.To; n++ {
		for _, tick := range path.Ticks(nil, &r.Slices[n], request.From, request.To) {
			all, in = append(all, attribute.Probe{Thread: request.Thread, Tick: tick, Seconds: path.Period(&r.Slices[n]).Seconds()}), append(in, n)
		}
	}
	count := min(len(all), most)
	nth := func(i int) int { return (2*i + 1) * len(all) / (2 * count) }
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
