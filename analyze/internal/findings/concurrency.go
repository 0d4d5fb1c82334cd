package findings

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
)

const severalWorkers = 1.8 // workers; fewer is one thread and its helpers

// concurrency finds a change in the number of threads that work. Where as many are alive and no fewer work, it is an effect and no cause.
func concurrency(c *compare.Comparison) []Finding {
	before, after := c.Base.Workers, c.Next.Workers
	if !c.Changed() || c.Next.Can.RequestTime || tally.Alike(before, after, threshold.ClearlyMore) || max(before, after) < severalWorkers {
		return nil
	}
	fast, slow := c.Ordered()
	found := Finding{
		ID: "concurrency", Figures: []Figure{{"base_workers", before, inCount}, {"new_workers", after, inCount}}, Aside: c.Serialised(),
	}
	threaded := slices.ContainsFunc(slow.Repeats[0].Ledger.Threads, func(t *ledger.Thread) bool { return t.TID != t.PID })
	atLocks := func(s *measure.Side) float64 { return measure.OwnSeconds(s, cause.Lock) / s.Wall }
	switch asMany := tally.Alike(mostThreads(fast), mostThreads(slow), threshold.ClearlyMore); {
	case asMany && (slow.Workers > fast.Workers || !threaded):
		return nil
	case asMany && atLocks(slow)-atLocks(fast) >= (fast.Workers-slow.Workers)/2:
		found.Says, found.Actions = say("concurrency.locked"), inProgram("split-lock")
	case asMany:
		found.Says, found.Actions = say("concurrency.waiting"), toMeasure("see-threads")
	case slow.Workers > fast.Workers:
		found.Says = say("concurrency.more")
	}
	return []Finding{found}
}

// mostThreads returns how many threads were alive at once in the first repeat.
func mostThreads(s *measure.Side) (most float64) {
	changes, alive := map[time.Duration]float64{}, 0.0
	for _, thread := range s.Repeats[0].Ledger.Threads {
		changes[thread.Start]++
		changes[cmp.Or(thread.End, math.MaxInt64)]--
	}
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		alive += changes[at]
		most = max(most, alive)
	}
	return most
}
