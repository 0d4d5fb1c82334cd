package findings

import (
	"fmt"
	"slices"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/internal/fact"
	"lull/internal/text/plain"
	"lull/internal/text/units"
)

// NextStep is the id of the finding that ends an imported report.
const NextStep = "next-step"

func init() {
	register(rule{rank: 1060, imported: true, side: longestCall})
	register(rule{rank: 1900, imported: true, side: nextStep})
}

// longestCall reads strace's table, whose functions are system calls.
func longestCall(s *measure.Side) []Finding {
	if _, traced := measure.Setting(s, "clock"); !traced || s.Can.Live || len(s.Stacks) == 0 {
		return nil
	}
	top := s.Stacks[0]
	for _, stack := range s.Stacks {
		if stack.Seconds > top.Seconds {
			top = stack
		}
	}
	if top.Calls == 0 || len(top.Frames) == 0 {
		return nil
	}
	name := top.Frames[0].Function
	return []Finding{{
		ID: "longest-call", Subject: name, Figures: []Figure{{"calls", top.Calls, inCount}, {"each", top.Seconds / top.Calls, inSeconds}},
		Text: fmt.Sprintf("%s of the time is %s calls of %s, at %s each.", units.Percent(top.Seconds/s.Wall), units.Number(top.Calls), name, units.Seconds(top.Seconds/top.Calls)),
	}}
}

// nextStep names the one command that shows what the input cannot.
func nextStep(s *measure.Side) []Finding {
	step := func(lacking, command string) []Finding {
		return []Finding{{ID: NextStep, Text: lacking, Actions: toMeasure(command)}}
	}
	_, traced := measure.Setting(s, "clock")
	switch {
	case s.Can.Live:
		return nil
	case measure.IsMonitor(s):
		return step("The input does not show who waits, or for what.", "While it is slow: sudo lull attach --all --duration 10s")
	case s.Run.ProfileCounts == fact.CountsBlocked:
		return step("The input does not show what holds these tasks up, or how often.", "While it is slow: sudo lull attach --all --duration 10s")
	case s.Can.Stacks && (s.Can.WallTime || !s.Run.ProfileOnCPU) && !traced:
		return nil // it has the waits already
	case len(measuresMemory(s)) > 0:
		return step("The input does not show what the storage can do.", "With the folder of the test: sudo lull probe FOLDER")
	}
	return step("Only that machine can show what holds it back.", "With the same command: sudo lull run -- COMMAND")
}

// conditions are the facts that make one test differ from another, by the words for them.
var conditions = []struct{ fact, words string }{
	{fact.BlockBytes, "block size"}, {fact.Direct, "direct I/O"}, {fact.Synchronous, "synchronous writes"},
	{fact.Depth, "queue depth"}, {fact.Jobs, "threads"}, {fact.RandomSource, "source of the data"}, {fact.Unflushed, "flushing"},
}

// UnlikeConditions finds two results of one input that differ in more than one way. Other names a way that no fact shows.
func UnlikeConditions(c *compare.Comparison, other string) []Finding {
	base, next := measure.Facts(c.Base), measure.Facts(c.Next)
	var ways []string
	for _, condition := range conditions {
		// Direct and synchronous writes are flushed, and threads multiply the depth.
		implied := map[string][]string{fact.Unflushed: {"direct I/O", "synchronous writes"}, fact.Jobs: {"queue depth"}}[condition.fact]
		if base[condition.fact] != next[condition.fact] && !slices.ContainsFunc(implied, func(way string) bool { return slices.Contains(ways, way) }) {
			ways = append(ways, condition.words)
		}
	}
	if other != "" {
		ways = append(ways, other)
	}
	if len(ways) < 2 {
		return nil
	}
	return []Finding{{
		ID: "confounded", Subject: plain.List(ways),
		Text: fmt.Sprintf("The two tests differ in %s, so the change cannot be put down to any one of these.", plain.List(ways)),
	}}
}
