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

// A CauseDiff is one cause's part in a change. Costs are seconds for a unit of work.
type CauseDiff struct {
	Cause    cause.Cause `json:"cause"`
	BaseCost float64     `json:"base_cost"`
	NewCost  float64     `json:"new_cost"`
	// Share is of the change in the total cost. Shares sum to 1 and are not clamped.
	Share float64 `json:"share"`
	// LostThroughput is Share times the fall in throughput; a gain is negative.
	LostThroughput float64 `json:"lost_throughput"`
	// Interval bounds NewCost less BaseCost, where there are enough repeats.
	Interval *stats.Interval `json:"interval,omitempty"`
	// These mark a cause that the base's profile or the new one lacks, but may hide among its cut rows.
	UpperBound      bool `json:"upper_bound,omitempty"`
	MaybeCutFromNew bool `json:"-"`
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
			row.UpperBound = row.BaseCost == 0 && c.Base.Causes[cause.Unlisted] > 0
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
