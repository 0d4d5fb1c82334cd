package findings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/internal/fact"
	"lull/internal/text/plain"
	"lull/internal/text/shell"
)

// NextStep is the id of the finding that ends an imported report.
const NextStep = "next-step"

// longestCall reads strace's table, whose functions are system calls.
func longestCall(s *measure.Side) []Finding {
	if _, traced := measure.Setting(s, "clock"); !traced || s.Can.Live || len(s.Stacks) == 0 {
		return nil
	}
	top := slices.MaxFunc(s.Stacks, func(a, b ledger.Stack) int { return cmp.Compare(a.Seconds, b.Seconds) })
	if top.Calls == 0 || len(top.Frames) == 0 {
		return nil
	}
	name := top.Frames[0].Function
	return []Finding{{
		ID: "longest-call", Subject: name, Figures: []Figure{{"calls", top.Calls, inCount}, {"each", top.Seconds / top.Calls, inSeconds}},
		Says: say("longest-call", "share", top.Seconds/s.Wall),
	}}
}

// nextStep names the one command that shows what the input cannot.
func nextStep(s *measure.Side) []Finding {
	step := func(lacking, command string) []Finding {
		return []Finding{{ID: NextStep, Says: say(lacking), Actions: toMeasure(command)}}
	}
	_, traced := measure.Setting(s, "clock")
	switch {
	case s.Can.Live:
		return nil
	case measure.IsMonitor(s):
		return step("next-step.monitor", "attach-all")
	case s.Run.ProfileCounts == fact.CountsBlocked:
		return step("next-step.blocked", "attach-all")
	case s.Can.Stacks && (s.Can.WallTime || !s.Run.ProfileOnCPU) && !traced:
		return nil // it has the waits already
	case len(measuresMemory(s)) > 0:
		return step("next-step.memory", "probe")
	}
	return step("next-step.job", "run")
}

// conditions are the facts that make one test differ from another, by the words for them.
var conditions = []struct{ fact, words string }{
	{fact.BlockBytes, "block size"}, {fact.Direct, "direct I/O"}, {fact.Synchronous, "synchronous writes"},
	{fact.Depth, "queue depth"}, {fact.Jobs, "threads"}, {fact.RandomSource, "source of the data"}, {fact.Unflushed, "flushing"},
}

var placeInName = regexp.MustCompile(`\(([/.~][^()]*)\)`)

// OfRivals finds that the input leaves open which two of its results to compare, and that two of one test differ in several ways.
func OfRivals(rivals []selection.Selection, results int, base, next map[string]float64) (found []Finding) {
	kind, names := "label", make([]string, len(rivals))
	for i, rival := range rivals {
		if names[i] = rival.Label; rivals[0].Label == rivals[1].Label {
			kind, names[i] = "phase", rival.Phase
		}
	}
	if results > 2 {
		command := fmt.Sprintf("lull diff --base-%s %s --new-%[1]s %[3]s FILE", kind, shell.Quote(names[0]), shell.Quote(names[len(names)-1]))
		offer := map[string]Phrase{"label": say("other-pairs.labels", "labels", selection.Offer("labels", names)), "phase": say("other-pairs.phases")}[kind]
		found = []Finding{{ID: "other-pairs", Says: say("other-pairs", "results", results, "offer", offer), Actions: toRun(command)}}
	}
	var ways []string
	for _, condition := range conditions {
		// Direct and synchronous writes are flushed, and threads multiply the depth.
		implied := map[string][]string{fact.Unflushed: {"direct I/O", "synchronous writes"}, fact.Jobs: {"queue depth"}}[condition.fact]
		if base[condition.fact] != next[condition.fact] && !slices.ContainsFunc(implied, func(way string) bool { return slices.Contains(ways, way) }) {
			ways = append(ways, condition.words)
		}
	}
	if placeInName.FindString(rivals[0].Phase) != placeInName.FindString(rivals[1].Phase) {
		ways = append(ways, "place")
	}
	if len(ways) < 2 {
		return found
	}
	return append(found, Finding{ID: "confounded", Subject: plain.List(ways), Says: say("confounded.tests")})
}
