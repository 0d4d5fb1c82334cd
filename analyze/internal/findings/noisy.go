package findings

import (
	"fmt"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
	"lull/internal/text/units"
)

func init() {
	register(rule{rank: 600, imported: true, diff: noisySides})
	register(rule{rank: 800, imported: true, side: scatter})
}

func scatter(s *measure.Side) []Finding {
	spread := stats.Scatter(s.Throughputs())
	if spread < threshold.Noticeable {
		return nil
	}
	return []Finding{{
		ID:      "noisy",
		Figures: []Figure{{"scatter", spread, inRatio}, {"runs", float64(len(s.Repeats)), inCount}},
		Text:    fmt.Sprintf("Throughput scatters by %s over the %d runs.", units.Percent(spread), len(s.Repeats)),
		Actions: toMeasure("Make longer or more runs, on a quiet machine."),
	}}
}

// noisySides says why a verdict is unclear.
func noisySides(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Unclear {
		return nil
	}
	return onBothSides(c, scatter)
}
