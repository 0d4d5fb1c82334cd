package findings

import (
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
	"lull/internal/text/plain"
	"lull/internal/text/shell"
)

func scatter(s *measure.Side) []Finding {
	spread := stats.Scatter(s.Throughputs())
	if spread < threshold.Noticeable {
		return nil
	}
	return []Finding{{
		ID:      "noisy",
		Figures: []Figure{{"scatter", spread, inRatio}, {"runs", float64(len(s.Repeats)), inCount}},
		Actions: toMeasure("more-runs"),
	}}
}

// noisySides says why a verdict is unclear.
func noisySides(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Unclear {
		return nil
	}
	return append(onBothSides(c, scatter), settle(c)...)
}

// longestPasted is the length of a command, in bytes, beyond which a line that holds two is of no use to a reader.
const longestPasted = 200

// settle gives the line that tells what one run a side cannot.
func settle(c *compare.Comparison) []Finding {
	if !c.Live() || c.Interval != nil || c.Paired || c.RunsNeeded == 0 || len(c.Base.Run.Command) == 0 || len(c.Next.Run.Command) == 0 {
		return nil
	}
	pasted := func(s *measure.Side, otherwise string) string {
		if command := measure.Command(s.Run); len(command) <= longestPasted && plain.Text(command) == command {
			return shell.Quote(command)
		}
		return shell.Quote(otherwise)
	}
	line := "lull ab --base " + pasted(c.Base, "BASE COMMAND") + " --new " + pasted(c.Next, "NEW COMMAND")
	return []Finding{{
		ID: "noisy", Figures: []Figure{{"throughput_change", c.ThroughputChange, inRatio}},
		Says:    say("noisy.lone"),
		Actions: toRun(line),
	}}
}
