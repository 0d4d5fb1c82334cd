// Package compare takes two sides that were measured together, and gives the verdict on
// their throughput, each cause's share in the change, and the settings that differ.
//
// Each side's ledger sums to its wall time, so the causes' costs for a unit of work sum to the
// inverse of its throughput, and their differences split the change exactly. The verdict rests on
// an interval where there are repeats, and otherwise on a change that noise could not make.
package compare

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/stats"
)

// The verdicts.
const (
	Slower  = "slower"
	Faster  = "faster"
	Same    = "same"
	Unclear = "unclear"
)

// An Obstacle is why two totals are not of one kind.
type Obstacle int

// The obstacles.
const (
	Comparable   Obstacle = iota
	ProfileAlone          // only one total is elapsed time
	UnlikeProfiles
	UnlikeWork
)

// A Comparison is the outcome. Fields that analyze.Diff has too mean the same there.
type Comparison struct {
	Name       string
	Base, Next *measure.Side
	Margin     float64
	Paired     bool

	Obstacle Obstacle
	Mismatch *Mismatch
	Verdict  string
	// Drift is true if nothing differs that the machine's own speed would not explain.
	Drift bool
	// HeldUp is true if the new side has far more stuck requests or dropped connections, in a tier that counts no requests.
	HeldUp bool
	// Unseen is true if a server only waited more or less for work, in a recording that does not show its requests.
	Unseen           bool
	ThroughputChange float64
	// CostChange is that of the cost of a unit of work, which for a server is the mean latency.
	CostChange float64
	Interval   *stats.Interval
	RunsNeeded int
	HasShares  bool
	Causes     []CauseDiff
	Roots      []RootDiff
	Changes    []Change
}

// Sides compares two sides, as one of several phases that are judged at once.
func Sides(base, next *measure.Side, margin float64, paired bool, phases int) *Comparison {
	c := &Comparison{
		Name: next.Name, Base: base, Next: next, Margin: margin, Paired: paired,
		Obstacle: obstacle(base, next), Verdict: Unclear, ThroughputChange: next.Throughput()/base.Throughput() - 1,
		CostChange: next.Cost(next.Wall)/base.Cost(base.Wall) - 1,
	}
	if base.Name != next.Name && base.Name != "" && next.Name != "" {
		c.Name = base.Name + " -> " + next.Name
	}
	if c.Obstacle == Comparable && next.ByLatency() {
		judgeLatency(c, phases)
	} else if c.Obstacle == Comparable {
		judge(c, phases)
		if c.Mismatch = mismatch(c); c.Mismatch != nil {
			c.Verdict, c.Interval, c.RunsNeeded = Unclear, nil, 0
		}
	}
	splitChange(c)
	if splitRoots(c); c.Changed() && c.Roots[0].ForWork {
		c.Verdict, c.Interval, c.Unseen = Unclear, nil, true
	}
	judgeHeld(c)
	c.Changes = changes(c)
	return c
}

func obstacle(base, next *measure.Side) Obstacle {
	stated := func(s *measure.Side) bool {
		return !s.Can.Live && s.Repeats[0].Works[measure.SourceDeclared].Amount > 0
	}
	sameEvents := base.Run.ProfileCounts == next.Run.ProfileCounts && base.Run.ProfileOnCPU == next.Run.ProfileOnCPU
	switch {
	case base.Can.WallTime != next.Can.WallTime:
		return ProfileAlone
	case !base.Can.WallTime && !sameEvents:
		return UnlikeProfiles
	case next.Work.Source == measure.SourceRun && (stated(base) || stated(next)):
		return UnlikeWork
	}
	return Comparable
}

// Worst returns the index of the phase that lost most. A loss that is certain comes before a larger one that may be noise.
func Worst(phases []*Comparison) int {
	severity := map[string]int{Slower: -1}
	return slices.Index(phases, slices.MinFunc(phases, func(a, b *Comparison) int {
		return cmp.Or(cmp.Compare(severity[a.Verdict], severity[b.Verdict]), cmp.Compare(b.CostChange, a.CostChange))
	}))
}

// Loss is the share of the new side's cost that the base's would save.
func (c *Comparison) Loss() float64 { return c.CostChange / (1 + c.CostChange) }

// Live reports whether Lull recorded both sides.
func (c *Comparison) Live() bool { return c.Base.Can.Live && c.Next.Can.Live }

// Changed reports whether the two sides are known to differ.
func (c *Comparison) Changed() bool {
	return c.HasShares && (c.Verdict == Slower || c.Verdict == Faster)
}

// ShareOf sums the shares of some causes in the change.
func (c *Comparison) ShareOf(causes ...cause.Cause) (sum float64) {
	for _, row := range c.Causes {
		if slices.Contains(causes, row.Cause) {
			sum += row.Share
		}
	}
	return sum
}

// Ordered returns the side on which work costs less, and the other.
func (c *Comparison) Ordered() (fast, slow *measure.Side) {
	if c.CostChange < 0 {
		return c.Next, c.Base
	}
	return c.Base, c.Next
}
