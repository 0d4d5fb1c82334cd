package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/internal/text/units"
)

// explainImported adjusts a diff to what imported figures can and cannot show.
func (c *comparison) explainImported() {
	if !c.base.imported() && !c.next.imported() {
		return
	}
	overhead := Finding{ID: "profiler-overhead"}
	for i, s := range []*side{c.base, c.next} {
		if !s.imported() {
			continue
		}
		if own := s.profilerOverhead([]string{"the base profile", "the new profile"}[i]); own.Text != "" {
			overhead = own
		}
		for _, note := range s.importedNotes() {
			c.Notes = appendNew(c.Notes, note)
		}
	}
	if why := c.incomparable(); why != "" {
		c.giveUp(why)
		return
	}
	if c.base.profileOnly() {
		c.describeProfiles()
	} else {
		c.describeMeasurements()
	}
	c.nameChangedFunction()
	c.markBounds()
	if waits := c.waitsFinding(); waits.Text != "" {
		c.Findings = append(c.Findings, waits)
	}
	if overhead.Text != "" {
		c.Findings = withFinding(c.Findings, overhead)
	}
}

// incomparable says why the two totals are not of one kind, or is "".
func (c *comparison) incomparable() string {
	switch base, next := c.base, c.next; {
	case base.profileOnly() != next.profileOnly():
		return "One side is a profile alone, whose total need not be elapsed time. Import it together with the output of dd or time."
	case base.profileOnly() && (base.run.ProfileCounts != next.run.ProfileCounts || base.run.ProfileOnCPU != next.run.ProfileOnCPU):
		return "The two profiles do not measure the same thing."
	case c.next.work.Source == sourceRun && (base.hasMeasuredWork() || next.hasMeasuredWork()):
		return "The sides have no measure of work in common. If they did the same job, compare them with --work 1ops."
	}
	return ""
}

func (s *side) hasMeasuredWork() bool {
	return s.imported() && s.repeats[0].works[sourceDeclared].Amount > 0
}

func (c *comparison) giveUp(why string) {
	c.Verdict, c.HasShares, c.Interval, c.RunsNeeded = Unclear, false, nil, 0
	c.Summary, c.Findings = []string{"Unclear: the sides cannot be compared.", why}, []Finding{}
	for i := range c.Causes {
		c.Causes[i].Share, c.Causes[i].LostThroughput = 0, 0
	}
}

// hundredths keeps all the digits that a flat profile prints.
func hundredths(seconds float64) string {
	if seconds < 1 {
		return units.Seconds(seconds)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func (c *comparison) describeProfiles() {
	c.Notes = append(c.Notes, "A profile does not say how much work was done, so the two are taken to cover the same work.")
	counts := c.next.run.ProfileCounts
	if counts != "" {
		c.Notes = append(c.Notes, "They are also taken to have counted their "+counts+" at the same rate.")
	}
	if !c.changed() || c.next.work.Source != sourceRun {
		return
	}
	amount := func(seconds float64) string {
		if counts != "" {
			return units.Percent(math.Abs(seconds) / c.base.wall)
		}
		return hundredths(math.Abs(seconds))
	}
	more, growth := "more", c.next.wall-c.base.wall
	if growth < 0 {
		more = "less"
	}
	total := fmt.Sprintf("The new profile holds %s %s in all: %s -> %s.", amount(growth), more, hundredths(c.base.wall), hundredths(c.next.wall))
	if counts != "" {
		total = fmt.Sprintf("The new profile holds %s %s in all, counted in %s.", amount(growth), more, counts)
	}
	_, slow := c.ordered()
	top := c.Causes[0]
	c.Summary = []string{total, fmt.Sprintf("%s of that is %s.", units.Percent(top.Share), slow.describe(top.Cause))}
	if counts != "" {
		return
	}
	c.Summary[1] = fmt.Sprintf("%s of that (%s) is %s.", amount(top.NewCost-top.BaseCost), units.Percent(top.Share), slow.describe(top.Cause))
	const worthNaming = -0.1
	for _, row := range slices.Backward(c.Causes) {
		placed := row.Cause != cause.Unlisted && row.Cause != cause.CPUOther
		if change := row.NewCost - row.BaseCost; row.Share < worthNaming && placed && min(row.BaseCost, row.NewCost) > 0 {
			c.Summary = append(c.Summary, fmt.Sprintf("Against that, the time spent %s %s by %s.", row.Cause.Meaning(), fellOrRose(change), amount(change)))
			break
		}
	}
}

// nameChangedFunction adds the function that changed most within the top cause, where the cause says little.
func (c *comparison) nameChangedFunction() {
	if !c.changed() || !isVague(c.Causes[0].Cause) {
		return
	}
	fast, slow := c.ordered()
	var growth map[string]float64
	addScaled(&growth, slow.byFunction(c.Causes[0].Cause), 1/slow.work.Amount)
	addScaled(&growth, fast.byFunction(c.Causes[0].Cause), -1/fast.work.Amount)
	if names := ranked(growth, asString); len(names) > 0 && growth[names[0]] > 0 {
		share := growth[names[0]] / (1/slow.throughput() - 1/fast.throughput())
		c.Summary = append(c.Summary, fmt.Sprintf("Of its functions, %s changed most: %s of the whole change.", names[0], units.Percent(share)))
	}
}

func fellOrRose(change float64) string {
	if change < 0 {
		return "fell"
	}
	return "rose"
}

// describeMeasurements adds what a rate and a CPU percentage show beyond the top cause.
func (c *comparison) describeMeasurements() {
	if !c.changed() {
		return
	}
	cpu := append(causesOf(cause.GroupCPU), cause.Unlisted)
	before, after := c.base.seconds(cpu...)/c.base.work.Amount, c.next.seconds(cpu...)/c.next.work.Amount
	if before > 0 && after > 0 && c.base.seconds(cause.Unsplit)+c.next.seconds(cause.Unsplit) == 0 {
		change := "is about the same"
		if math.Abs(after/before-1) > DefaultMargin {
			change = fellOrRose(after-before) + " " + units.Percent(math.Abs(after/before-1))
		}
		c.Summary = append(c.Summary, fmt.Sprintf("CPU time for the same work %s, and is %s of the change.", change, units.Percent(c.shareOf(cpu...))))
	}
	fast, slow := c.ordered()
	if min(len(fast.repeats), len(slow.repeats)) > 1 && slices.Min(fast.throughputs()) > slices.Max(slow.throughputs()) {
		c.Summary = append(c.Summary, fmt.Sprintf("The repeats do not overlap: %s, then %s.", c.base.spread(), c.next.spread()))
	}
}

func (s *side) spread() string {
	if s.work.Source == sourceRun {
		walls := s.each(func(r *repeat) float64 { return r.book.Wall })
		return units.Seconds(slices.Min(walls)) + " to " + units.Seconds(slices.Max(walls))
	}
	return s.rate(slices.Min(s.throughputs())) + " to " + s.rate(slices.Max(s.throughputs()))
}

// otherPhases tells of the phases that say more than the worst one does: the
// losses that can be explained if its own cannot, or the largest gain if nothing is slower.
func otherPhases(worst *Diff, phases []*Diff) (lines []string) {
	const most = 2
	sorted := slices.SortedStableFunc(slices.Values(phases), func(a, b *Diff) int { return cmp.Compare(a.ThroughputChange, b.ThroughputChange) })
	tell := func(d *Diff) { lines = append(lines, d.Name+": "+strings.Join(d.Summary, " ")) }
	explained := func(d *Diff) bool { return d.HasShares && d.Causes[0].Cause != cause.Unsplit }
	if best := sorted[len(sorted)-1]; worst.Verdict != Slower && worst.Verdict != Faster && best.Verdict == Faster {
		tell(best)
	}
	for _, d := range sorted {
		if worst.Verdict == Slower && !explained(worst) && d.Verdict == Slower && explained(d) && len(lines) < most {
			tell(d)
		}
	}
	return lines
}
