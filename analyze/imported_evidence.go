package analyze

import (
	"fmt"
	"math"

	"lull/analyze/cause"
	"lull/internal/text/units"
)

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
