package compare

import (
	"cmp"
	"slices"
	"sync"

	"lull/analyze/cause"
	"lull/analyze/internal/functions"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const leastQueued = 0.5 // of the loss, that waits for the lock must have grown by

// A RootDiff is one root's part in a change. Its details are those of the side on which it cost more.
type RootDiff struct {
	*roots.Root
	Side                     *measure.Side
	BaseCost, NewCost, Share float64
	// Base and New are nil where a side lacks it.
	Base, New *roots.Root
	// Serial is set for the root that stands for the same work, done by fewer threads at once. Its Process is "" if no lock is why.
	Serial *ledger.Lock
	// MoreCalls is set for the root that stands for all the time in a server that is only called more often.
	MoreCalls *MoreCalls
}

// splitRoots is splitChange for the roots. Where the totals barely differ, it splits the new side's time instead.
func splitRoots(c *Comparison) {
	at := map[string]int{}
	for _, s := range []*measure.Side{c.Base, c.Next} {
		for _, root := range s.Roots {
			if _, known := at[root.Key]; !known {
				at[root.Key], c.Roots = len(c.Roots), append(c.Roots, RootDiff{})
			}
			row, cost := &c.Roots[at[root.Key]], s.Cost(root.Seconds)
			if s == c.Base {
				row.BaseCost, row.Base = cost, root
			} else {
				row.NewCost, row.New = cost, root
			}
		}
	}
	inBase, inNext := inclusive(c.Base), inclusive(c.Next)
	for i := range c.Roots {
		if row := &c.Roots[i]; row.New != nil && row.NewCost >= row.BaseCost {
			row.Root, row.Side = row.New.Versus(c.Next.Cost(1), row.Base, c.Base.Cost(1), inBase), c.Next
		} else {
			row.Root, row.Side = row.Base.Versus(c.Base.Cost(1), row.New, c.Next.Cost(1), inNext), c.Base
		}
	}
	if c.Changed() && !c.Next.ByLatency() {
		findSerial(c)
	}
	if c.Changed() {
		findMoreCalls(c)
	}
	for i := range c.Roots {
		if row := &c.Roots[i]; c.HasShares {
			row.Share = (row.NewCost - row.BaseCost) / (c.Next.Cost(c.Next.Wall) - c.Base.Cost(c.Base.Wall))
		}
	}
	slices.SortStableFunc(c.Roots, func(a, b RootDiff) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(b.NewCost, a.NewCost))
	})
}

// inclusive gives a side's cost by function, which is worked out when it is first asked for.
func inclusive(s *measure.Side) func() roots.Inclusive {
	return sync.OnceValue(func() roots.Inclusive { return roots.InclusiveOf(functions.Whole(s.Stacks, 1).Stacks, s.Cost(1)) })
}

// findSerial finds work that ran side by side and now runs one piece at a time. That puts more CPU time on
// the path though no more is used, so what the path gained beyond the total becomes a root of its own.
func findSerial(c *Comparison) {
	fast, slow := c.Ordered()
	cpu := tally.Quotient(slow.Running/slow.Work.Amount, fast.Running/fast.Work.Amount)
	fewer := fast.Running/fast.Wall >= threshold.Drift*slow.Running/slow.Wall
	if !slow.Can.Ticks || cpu > threshold.Drift || !fewer || c.ShareOf(measure.CausesOf(cause.GroupCPU)...) < leastQueued {
		return
	}
	growth := map[ledger.Lock]float64{{}: leastQueued * (1/slow.Throughput() - 1/fast.Throughput())}
	tally.AddScaled(&growth, slow.Locks, 1/slow.Work.Amount)
	tally.AddScaled(&growth, fast.Locks, -1/fast.Work.Amount)
	lock := tally.RankedBy(growth, ledger.Lock.Key)[0]
	var before, after float64
	costs := func(row *RootDiff) (fastCost, slowCost *float64) {
		if slow == c.Base {
			return &row.NewCost, &row.BaseCost
		}
		return &row.BaseCost, &row.NewCost
	}
	ownCPU := func(row *RootDiff) bool { return row.Cause.Group() == cause.GroupCPU && !row.Outside() }
	for i := range c.Roots {
		if fastCost, slowCost := costs(&c.Roots[i]); ownCPU(&c.Roots[i]) {
			before, after = before+*fastCost, after+*slowCost
			*slowCost = *fastCost * cpu
		}
	}
	moved := after - before*cpu
	serial := RootDiff{Side: slow, Serial: &lock, Root: &roots.Root{Cause: slow.Roots[0].Cause, Seconds: moved * slow.Work.Amount, Part: moved * slow.Work.Amount}}
	if serial.Links = slow.Roots[0].Links[:min(1, len(slow.Roots[0].Links))]; lock.Process != "" {
		serial.Cause, serial.Links = cause.Lock, []*path.Chain{{Task: path.Task{Name: lock.Process}, Locked: true}}
		serial.Objects = map[recording.Object]float64{{Kind: recording.ObjectFile, Name: recording.Name(lock.Object)}: serial.Seconds}
	}
	_, slowCost := costs(&serial)
	*slowCost = moved
	c.Roots = append(c.Roots, serial)
}

// RootShare sums the shares in the change of the roots that match.
func (c *Comparison) RootShare(match func(*roots.Root) bool) (sum float64) {
	for _, row := range c.Roots {
		if match(row.Root) {
			sum += row.Share
		}
	}
	return sum
}

// Serialised reports whether the change is mostly one of how much of the work runs at once.
func (c *Comparison) Serialised() bool { return len(c.Roots) > 0 && c.Roots[0].Serial != nil }
