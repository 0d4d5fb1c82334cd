package analyze

import (
	"fmt"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/internal/units"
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
	top, last := c.Causes[0], c.Causes[len(c.Causes)-1]
	c.Summary = []string{total, fmt.Sprintf("%s of that is %s.", units.Percent(top.Share), slow.describe(top.Cause))}
	if counts != "" {
		return
	}
	c.Summary[1] = fmt.Sprintf("%s of that (%s) is %s.", amount(top.NewCost-top.BaseCost), units.Percent(top.Share), slow.describe(top.Cause))
	const worthNaming = -0.1
	if last.Share < worthNaming && last.Cause != cause.Unlisted && c.next.causes[last.Cause] > 0 && c.base.causes[last.Cause] > 0 {
		c.Summary = append(c.Summary, fmt.Sprintf("Against that, %s %s by %s.", last.Cause, fellOrRose(last.NewCost-last.BaseCost), amount(last.NewCost-last.BaseCost)))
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

// markBounds finds the causes that one profile lists and the other may hide among its cut rows.
func (c *comparison) markBounds() {
	var grown, shrunk []string
	for i := range c.Causes {
		switch row := &c.Causes[i]; {
		case row.Cause == cause.Unlisted || row.Cause == cause.Unsplit:
		case row.BaseCost == 0 && c.base.causes[cause.Unlisted] > 0:
			row.UpperBound, grown = true, append(grown, string(row.Cause))
		case row.NewCost == 0 && c.next.causes[cause.Unlisted] > 0:
			shrunk = append(shrunk, string(row.Cause))
		}
	}
	if grown != nil {
		c.Notes = append(c.Notes, "The growth of "+list(grown)+" is an upper bound: the base profile may hold some of it in the rows that were cut.")
	}
	if shrunk != nil {
		c.Notes = append(c.Notes, "The fall of "+list(shrunk)+" may not be real: the new profile may hold it in the rows that were cut.")
	}
}

// countedWaits returns the number and the seconds of the waits, or zeros if the profile counts too few of them.
func (s *side) countedWaits() (calls, seconds float64) {
	const mostOfThem = 0.9
	var all float64
	for _, stack := range s.profile() {
		if stack.Cause.Group() != cause.GroupIdle {
			continue
		}
		if all += stack.Seconds; stack.Calls > 0 {
			calls, seconds = calls+stack.Calls, seconds+stack.Seconds
		}
	}
	if seconds < mostOfThem*all {
		return 0, 0
	}
	return calls, seconds
}

// waitsFinding tells more waits from longer ones, by the calls of the idle loop.
func (c *comparison) waitsFinding() Finding {
	const leastShare, sameWithin = 0.25, 1.2
	baseCalls, baseSeconds := c.base.countedWaits()
	nextCalls, nextSeconds := c.next.countedWaits()
	if baseCalls == 0 || nextCalls == 0 || !c.changed() || c.shareOf(causesOf(cause.GroupIdle)...) < leastShare {
		return Finding{}
	}
	baseEach, nextEach := baseSeconds/baseCalls, nextSeconds/nextCalls
	number, length := nextCalls/c.next.work.Amount/(baseCalls/c.base.work.Amount), nextEach/baseEach
	times := func(ratio float64) string {
		switch {
		case alike(ratio, 1, sameWithin):
			return "about"
		case ratio < 1:
			return units.Percent(ratio)
		}
		return fmt.Sprintf("%.1f times", ratio)
	}
	finding := Finding{Text: fmt.Sprintf("There are %s as many waits for the same work (%s and %s), each %s as long (%s and %s).",
		times(number), units.Number(baseCalls), units.Number(nextCalls), times(length), units.Seconds(baseEach), units.Seconds(nextEach))}
	if finding.ID = "wait-length"; math.Abs(math.Log(number)) > math.Abs(math.Log(length)) {
		finding.ID = "wait-count"
		finding.Text += " A timer tick may end a wait too, so a long one can count as several."
	}
	return finding
}
