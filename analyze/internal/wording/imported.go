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

const worthNaming = -0.1 // of the change; a cause that moved this far the other way is told too

// hundredths keeps all the digits that a flat profile prints.
func hundredths(seconds float64) string {
	if seconds < 1 {
		return units.Seconds(seconds)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

// describeProfiles speaks of totals, since profiles have no throughput.
func describeProfiles(c *compare.Comparison) (lines []string) {
	counts := c.Next.Run.ProfileCounts
	amount := func(seconds float64) string {
		if counts != "" {
			return units.Percent(math.Abs(seconds) / c.Base.Wall)
		}
		return hundredths(math.Abs(seconds))
	}
	more, growth := "more", c.Next.Wall-c.Base.Wall
	if growth < 0 {
		more = "less"
	}
	total := fmt.Sprintf("The new profile holds %s %s in all: %s -> %s.", amount(growth), more, hundredths(c.Base.Wall), hundredths(c.Next.Wall))
	if counts != "" {
		total = fmt.Sprintf("The new profile holds %s %s in all, counted in %s.", amount(growth), more, counts)
	}
	_, slow := c.Ordered()
	top := c.Causes[0]
	lines = []string{total, fmt.Sprintf("%s of that is %s.", units.Percent(top.Share), describe(slow, top.Cause))}
	if counts != "" {
		return lines
	}
	lines[1] = fmt.Sprintf("%s of that (%s) is %s.", amount(top.NewCost-top.BaseCost), units.Percent(top.Share), describe(slow, top.Cause))
	for _, row := range slices.Backward(c.Causes) {
		placed := row.Cause != cause.Unlisted && row.Cause != cause.CPUOther
		if change := row.NewCost - row.BaseCost; row.Share < worthNaming && placed && min(row.BaseCost, row.NewCost) > 0 {
			lines = append(lines, fmt.Sprintf("Against that, the time spent %s %s by %s.", row.Cause.Meaning(), fellOrRose(change), amount(change)))
			break
		}
	}
	return lines
}

// changedFunction names the function that changed most within the top cause, where the cause says little.
func changedFunction(c *compare.Comparison) (lines []string) {
	if !isVague(c.Causes[0].Cause) {
		return lines
	}
	fast, slow := c.Ordered()
	var growth map[string]float64
	tally.AddScaled(&growth, measure.ByFunction(slow, c.Causes[0].Cause), 1/slow.Work.Amount)
	tally.AddScaled(&growth, measure.ByFunction(fast, c.Causes[0].Cause), -1/fast.Work.Amount)
	if names := tally.Ranked(growth); len(names) > 0 && growth[names[0]] > 0 {
		share := growth[names[0]] / (1/slow.Throughput() - 1/fast.Throughput())
		lines = append(lines, fmt.Sprintf("Of its functions, %s changed most: %s of the whole change.", names[0], units.Percent(share)))
	}
	return lines
}

func fellOrRose(change float64) string {
	if change < 0 {
		return "fell"
	}
	return "rose"
}

// describeMeasurements adds what a rate and a CPU percentage show beyond the top cause.
func describeMeasurements(c *compare.Comparison) (lines []string) {
	cpu := append(measure.CausesOf(cause.GroupCPU), cause.Unlisted)
	before, after := c.Base.Seconds(cpu...)/c.Base.Work.Amount, c.Next.Seconds(cpu...)/c.Next.Work.Amount
	if before > 0 && after > 0 && c.Base.Seconds(cause.Unsplit)+c.Next.Seconds(cause.Unsplit) == 0 {
		change := "is about the same"
		if math.Abs(after/before-1) > threshold.DefaultMargin {
			change = fellOrRose(after-before) + " " + units.Percent(math.Abs(after/before-1))
		}
		lines = append(lines, fmt.Sprintf("CPU time for the same work %s, and is %s of the change.", change, units.Percent(c.ShareOf(cpu...))))
	} else if base, next := measure.UsedCPU(c.Base), measure.UsedCPU(c.Next); base > 0 && next > 0 {
		change := next/c.Next.Work.Amount/(base/c.Base.Work.Amount) - 1
		lines = append(lines, fmt.Sprintf("CPU time for the same work %s %s. The CPUs in use went from %s to %s.",
			fellOrRose(change), units.Percent(math.Abs(change)), units.Number(base/c.Base.Wall), units.Number(next/c.Next.Wall)))
	}
	fast, slow := c.Ordered()
	if min(len(fast.Repeats), len(slow.Repeats)) > 1 && slices.Min(fast.Throughputs()) > slices.Max(slow.Throughputs()) {
		lines = append(lines, fmt.Sprintf("The repeats do not overlap: %s, then %s.", spread(c.Base), spread(c.Next)))
	}
	return lines
}

func spread(s *measure.Side) string {
	if s.Work.Source == measure.SourceRun {
		walls := s.Each(func(r *measure.Repeat) float64 { return r.Ledger.Wall })
		return units.Seconds(slices.Min(walls)) + " to " + units.Seconds(slices.Max(walls))
	}
	return s.Work.Rate(slices.Min(s.Throughputs())) + " to " + s.Work.Rate(slices.Max(s.Throughputs()))
}

func isVague(c cause.Cause) bool { return c == cause.User || c == cause.CPUOther }
