package wording

import (
	"fmt"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

var obstacles = map[compare.Obstacle]string{
	compare.ProfileAlone:   "One side is a profile alone, whose total need not be elapsed time. Import it together with the output of dd or time.",
	compare.UnlikeProfiles: "The two profiles do not measure the same thing.",
	compare.UnlikeWork:     "The sides have no measure of work in common. If they did the same job, compare them with --work 1ops.",
}

// DiffSummary gives the verdict, and the cause with most of the change.
func DiffSummary(c *compare.Comparison) []string {
	switch {
	case c.Obstacle != compare.Comparable:
		return []string{"Unclear: the sides cannot be compared.", obstacles[c.Obstacle]}
	case c.HeldUp:
		return slices.Concat([]string{"Slower: clients are kept waiting far more than before."}, held(c.Next), firstRoot(c))
	case c.Mismatch != nil:
		return mismatched(c)
	case c.Live() && !c.Changed():
		return slices.Concat(verdict(c), atSameRate(c), unlikeAmounts(c))
	case c.Live() || !c.Changed():
		return verdict(c)
	case c.Base.Can.WallTime:
		return slices.Concat(verdict(c), describeMeasurements(c), changedFunction(c))
	case c.Next.Work.Source == measure.SourceRun:
		return append(describeProfiles(c), changedFunction(c)...)
	}
	return append(verdict(c), changedFunction(c)...)
}

func verdict(c *compare.Comparison) []string {
	if compare.WatchedWithoutWork(c) {
		return []string{"Unclear: a side has too little work to count, and how long it was watched says nothing of its speed.", "Give the work with --work, or report on each side alone."}
	}
	if c.Unseen && c.Next.ByLatency() {
		return []string{
			"Unclear: the rate fell from " + throughput(c.Base) + " to " + throughput(c.Next) + ", and the requests that were seen are no slower.",
			"The load may be less, or requests on a Unix socket may have got stuck between two windows. --budget 100% tells which.",
		}
	}
	if c.Unseen {
		return []string{
			"Unclear: " + throughput(c.Base) + " -> " + throughput(c.Next) + ", and the difference is time spent waiting for work.",
			"The load may have changed, or requests may be held up where this recording cannot see. The ebpf tier tells which.",
		}
	}
	if c.Next.ByLatency() {
		return append(latencyVerdict(c), firstRoot(c)...)
	}
	figures := throughput(c.Base) + " -> " + throughput(c.Next)
	oneJob := c.Base.Work.IsOneJob() && c.Next.Work.IsOneJob()
	if oneJob {
		figures = "a run took " + units.Seconds(c.Base.Wall) + " -> " + units.Seconds(c.Next.Wall)
	}
	size, verb, noun := percentChange(c.ThroughputChange), "fell", "loss"
	if c.ThroughputChange > 0 {
		verb, noun = "rose", "gain"
	}
	switch c.Verdict {
	case compare.Same:
		return []string{fmt.Sprintf("Throughput is the same within %s: %s.", units.Percent(c.Margin), figures)}
	case compare.Unclear:
		return []string{fmt.Sprintf("Unclear: throughput %s %s (%s).", verb, size, figures), whyUnclear(c)}
	}
	lines := []string{fmt.Sprintf("Throughput %s %s: %s.", verb, size, figures)}
	if oneJob && c.Live() {
		lines[0] = fmt.Sprintf("A run takes %s as long: %s -> %s.", factor(1+c.CostChange), units.Seconds(c.Base.Wall), units.Seconds(c.Next.Wall))
	}
	if !c.HasShares {
		return lines
	}
	top := c.Causes[0]
	if top.Cause == cause.Unsplit {
		return append(lines, "The input does not show where the time went.")
	}
	_, slow := c.Ordered()
	is := " is "
	if c.Verdict == compare.Faster {
		is = " is less "
	}
	if c.Live() {
		return slices.Concat(lines, firstRoot(c), unlikeAmounts(c))
	}
	line := partOf(top.Share, noun) + is + describe(slow, top.Cause) + "."
	if top.Share < 0.5 && len(c.Causes) > 1 {
		second := c.Causes[1]
		line += " " + units.Percent(second.Share) + is + describe(slow, second.Cause) + "."
	}
	return append(lines, line)
}

// unlikeAmounts tells of two commands that may have done one job, or two of different sizes.
func unlikeAmounts(c *compare.Comparison) []string {
	base, next := c.Base.Work, c.Next.Work
	if base.Source == measure.SourceDeclared || c.Next.ByLatency() || c.Verdict == compare.Unclear && compare.MovedMoreButTookLonger(c) || tally.Alike(base.Amount, next.Amount, threshold.Same) || tally.Alike(c.Base.Wall, c.Next.Wall, threshold.Same) ||
		len(c.Next.Run.Command) == 0 || c.Next.Repeats[0].Clipped {
		return nil
	}
	return []string{fmt.Sprintf("They moved %s in %s, and %s in %s. If that was one job, compare them with --work 1ops.",
		units.Amount(base.Amount, base.Unit), units.Seconds(c.Base.Wall), units.Amount(next.Amount, next.Unit), units.Seconds(c.Next.Wall))}
}

// DiffHeadline is Headline for a comparison.
func DiffHeadline(c *compare.Comparison, summary []string) []string {
	root := firstRoot(c)
	return slices.DeleteFunc(slices.Clone(summary), func(line string) bool { return c.Live() && slices.Contains(root, line) })
}

func firstRoot(c *compare.Comparison) []string {
	grown := 0.0 // roots that went the other way would put the rest over 100%
	for _, row := range c.Roots {
		grown += max(0, row.Share)
	}
	switch {
	case !c.Changed():
		return nil
	case c.Verdict == compare.Faster:
		return []string{partOf(c.Roots[0].Share/max(1, grown), "gain") + " is less time in " + RootDiff(c, c.Roots[0]) + "."}
	}
	return []string{partOf(c.Roots[0].Share/max(1, grown), "loss") + " is in " + RootDiff(c, c.Roots[0]) + "."}
}

// percentChange keeps a fall that is not total from being rounded to 100%.
func percentChange(change float64) string {
	if change < -0.99 {
		return fmt.Sprintf("%.1f%%", min(-100*change, 99.9))
	}
	return units.Percent(math.Abs(change))
}

func whyUnclear(c *compare.Comparison) string {
	runs := min(len(c.Base.Repeats), len(c.Next.Repeats))
	switch {
	case compare.MovedMoreButTookLonger(c):
		return fmt.Sprintf("The new side moved more bytes, but took %s times as long. Give the work with --work.", units.Number(c.Next.Wall/c.Base.Wall))
	case c.RunsNeeded == 0:
		return "The runs are equally long and have no work to count, so either may have done more. Give the work with --work."
	case c.Interval != nil:
		return fmt.Sprintf("The runs scatter too much to tell; about %s runs a side would.", units.Number(float64(c.RunsNeeded)))
	case c.Drift:
		return drift(c)
	case runs == 1 && len(c.Base.Repeats)+len(c.Next.Repeats) > 2:
		return fmt.Sprintf("One side has one run, and the other's scatter too much to tell; record %d or more of each.", c.RunsNeeded)
	case runs == 1 && math.Abs(c.ThroughputChange) >= threshold.LoneNoise:
		return fmt.Sprintf("The runs are so short that one delay could make this difference; record %d or more, or longer ones.", c.RunsNeeded)
	case runs == 1:
		return fmt.Sprintf("One run a side cannot tell so small a change from noise; record %d or more.", c.RunsNeeded)
	}
	return fmt.Sprintf("%d runs a side are too few to tell; record %d or more.", runs, c.RunsNeeded)
}

// drift says what was measured of a change that the machine's own speed may have made.
func drift(c *compare.Comparison) string {
	_, slow := c.Ordered()
	before, after := measure.ComparableDisk(c.Base, slow.MainDisk), measure.ComparableDisk(c.Next, slow.MainDisk)
	if before == nil || after == nil || c.ShareOf(measure.DiskCauses...) < threshold.Large {
		return "No count, setting, chain or object changed, so the machine's own speed may have moved."
	}
	op := measure.MainOp(c.Next, after)
	return fmt.Sprintf("A %s on %s took %s -> %s with the same counts and settings, but the runs are too short or uneven to show that this lasts. The disk may only have drifted.",
		measure.OpNames[op], after.Label(), units.Seconds(measure.LatencyOf(c.Base, before, op).Mean()), units.Seconds(measure.LatencyOf(c.Next, after, op).Mean()))
}
