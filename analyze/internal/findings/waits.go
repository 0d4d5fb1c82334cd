package findings

import (
	"fmt"
	"math"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

const mostOfThem = 0.9 // of the idle time must have a count, for a mean wait to be known

// countedWaits returns the number and the seconds of the waits, or zeros if the profile counts too few of them.
func countedWaits(s *measure.Side) (calls, seconds float64) {
	var all float64
	for _, stack := range s.Stacks {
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

// waits tells more waits from longer ones, by the calls of the idle loop.
func waits(c *compare.Comparison) []Finding {
	baseCalls, baseSeconds := countedWaits(c.Base)
	nextCalls, nextSeconds := countedWaits(c.Next)
	if baseCalls == 0 || nextCalls == 0 || !c.Changed() || c.ShareOf(measure.CausesOf(cause.GroupIdle)...) < threshold.Clear {
		return nil
	}
	baseEach, nextEach := baseSeconds/baseCalls, nextSeconds/nextCalls
	number, length := nextCalls/c.Next.Work.Amount/(baseCalls/c.Base.Work.Amount), nextEach/baseEach
	times := func(ratio float64) string {
		switch {
		case tally.Alike(ratio, 1, threshold.Same):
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
	finding.Figures = []Figure{{"count_ratio", number, inRatio}, {"base_length", baseEach, inSeconds}, {"new_length", nextEach, inSeconds}}
	return []Finding{finding}
}
