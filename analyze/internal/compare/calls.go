package compare

import (
	"math"
	"slices"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
)

// MoreCalls tells of a server that is called more often for the same work.
type MoreCalls struct {
	// Before and After are the mean seconds of a call.
	Before, After float64
	// Keys are those of the roots that lead to it.
	Keys []string
}

// findMoreCalls makes one root of the time in a server that is called more often and answers no slower. What it runs is then beside the point.
func findMoreCalls(c *Comparison) {
	fast, slow := c.Ordered()
	for _, root := range slow.Roots {
		for hop := 1; hop < len(root.Links) && root.Queue == nil; hop++ {
			caller, server := root.Links[hop-1].Task, root.Links[hop].Name
			before, after := measure.CallsFor(fast, caller, server), measure.CallsFor(slow, caller, server)
			if before.Count > 0 && after.Count >= threshold.ChangedCount*before.Count && after.Count*slow.Work.Amount >= threshold.FewRequests &&
				after.Mean() <= threshold.Drift*before.Mean() {
				joinCalls(c, root, hop, MoreCalls{Before: before.Mean(), After: after.Mean()})
				return
			}
		}
	}
}

// joinCalls sums the roots that lead, as one of the slow side does, to the task at some link.
func joinCalls(c *Comparison, largest *roots.Root, hop int, more MoreCalls) {
	_, slow := c.Ordered()
	sum := RootDiff{Side: slow, MoreCalls: &more, Base: &roots.Root{}, New: &roots.Root{}, Root: &roots.Root{Key: "more calls", Cause: largest.Cause, Links: largest.Links[:hop+1]}}
	c.Roots = slices.DeleteFunc(c.Roots, func(row RootDiff) bool {
		if len(row.Links) <= hop || !slices.Equal(row.Names()[:hop+1], sum.Names()) || slices.Contains(row.Links[:hop], row.Queue) {
			return false
		}
		sum.BaseCost, sum.NewCost, more.Keys = sum.BaseCost+row.BaseCost, sum.NewCost+row.NewCost, append(more.Keys, row.Key)
		if row.Side == slow {
			sum.Seconds, sum.AtWork = sum.Seconds+row.Seconds, sum.AtWork+row.AtWork
		}
		for into, part := range map[*roots.Root]*roots.Root{sum.Base: row.Base, sum.New: row.New} {
			if part != nil {
				into.Margin = math.Hypot(into.Margin, part.Margin)
			}
		}
		return true
	})
	c.Roots = append(c.Roots, sum)
}
