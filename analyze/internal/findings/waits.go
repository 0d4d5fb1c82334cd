package findings

import (
	"math"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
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
	finding := Finding{ID: "wait-length"}
	finding.Says = say("wait-length", "before", baseCalls, "after", nextCalls, "longer", length)
	if math.Abs(math.Log(number)) > math.Abs(math.Log(length)) {
		finding.ID, finding.Says = "wait-count", say("wait-count", "waits", finding.Says)
	}
	finding.Figures = []Figure{{"count_ratio", number, inRatio}, {"base_length", baseEach, inSeconds}, {"new_length", nextEach, inSeconds}}
	return []Finding{finding}
}
