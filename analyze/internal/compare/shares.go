package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
)

// A CauseDiff is one cause's part in a change, as in analyze.CauseDiff.
type CauseDiff struct {
	Cause                                    cause.Cause
	BaseCost, NewCost, Share, LostThroughput float64
	Interval                                 *stats.Interval
	// MaybeCutFromBase and MaybeCutFromNew mark a cause that a profile lacks, but may hide among its cut rows.
	MaybeCutFromBase, MaybeCutFromNew bool
}

// splitChange gives each cause its part in the change of the cost of a unit of work.
func splitChange(c *Comparison) {
	growth := map[cause.Cause]float64{}
	tally.AddScaled(&growth, c.Next.Causes, c.Next.Cost(1))
	tally.AddScaled(&growth, c.Base.Causes, -c.Base.Cost(1))
	var total float64
	for _, name := range slices.Sorted(maps.Keys(growth)) {
		total += growth[name]
		row := CauseDiff{Cause: name, BaseCost: c.Base.Cost(c.Base.Causes[name]), NewCost: c.Next.Cost(c.Next.Causes[name])}
		if name != cause.Unlisted && name != cause.Unsplit && c.Obstacle == Comparable {
			row.MaybeCutFromBase = row.BaseCost == 0 && c.Base.Causes[cause.Unlisted] > 0
			row.MaybeCutFromNew = row.NewCost == 0 && c.Next.Causes[cause.Unlisted] > 0
		}
		cost := func(r *measure.Repeat) float64 { return r.Cost(c.Next, r.Ledger.Causes[name]) }
		if interval, ok := stats.Difference(c.Base.Each(cost), c.Next.Each(cost), c.Paired); ok {
			row.Interval = &interval
		}
		c.Causes = append(c.Causes, row)
	}
	least := min(c.Margin, threshold.DefaultMargin)
	if c.Verdict == Unclear {
		least = threshold.LoneNoise // shares of mere noise run to hundreds of percent
	}
	c.HasShares = c.Obstacle == Comparable && c.Verdict != Same && !WatchedWithoutWork(c) && math.Abs(c.Loss()) >= least
	if c.HasShares {
		for i := range c.Causes {
			row := &c.Causes[i]
			row.Share = growth[row.Cause] / total
			row.LostThroughput = row.Share * (c.Base.Throughput() - c.Next.Throughput())
		}
	}
	slices.SortStableFunc(c.Causes, func(a, b CauseDiff) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(b.NewCost, a.NewCost))
	})
}
