package compare

import (
	"math"
	"slices"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
)

func judge(c *Comparison, phases int) {
	before, after := c.Base.Throughputs(), c.Next.Throughputs()
	if interval, ok := stats.ChangeAmong(before, after, c.Paired, phases); ok {
		c.Verdict, c.Interval = string(stats.Judge(interval, c.Margin)), &interval
	} else {
		c.Verdict = judgeWithoutInterval(c)
	}
	switch {
	case MovedMoreButTookLonger(c), WatchedWithoutWork(c):
		c.Verdict = Unclear
	case c.Verdict == Same && c.Next.Work.Source == measure.SourceRun && !c.Paired:
		// Each may have run for a fixed time. Whoever interleaves two commands means them as one job.
		c.Verdict = Unclear
	case c.Verdict == Unclear:
		c.RunsNeeded = max(stats.RunsNeeded(before, after, c.Paired, phases, c.Margin), stats.MinPairs)
	}
}

// MovedMoreButTookLonger finds a gain that is a loss if the extra bytes are overhead, as a database's journal is.
func MovedMoreButTookLonger(c *Comparison) bool {
	return c.ThroughputChange > 0 && c.Next.Wall > threshold.ClearlyMore*c.Base.Wall && c.Next.Work.Source != measure.SourceDeclared &&
		c.Next.Can.Live && len(c.Next.Run.Command) > 0 && !c.Next.Repeats[0].Clipped && !c.Base.Repeats[0].Clipped
}

// WatchedWithoutWork reports whether the only measure is how long Lull was attached or a window is, which says nothing of speed.
func WatchedWithoutWork(c *Comparison) bool {
	return c.Next.Work.Source == measure.SourceRun && (watched(c.Base) || watched(c.Next))
}

func judgeWithoutInterval(c *Comparison) string {
	size := math.Abs(c.ThroughputChange)
	gap := math.Abs(c.Next.Wall - c.Base.Wall*c.Next.Work.Amount/c.Base.Work.Amount)
	// A side with repeats shows how far a lone run may stray.
	noise := max(threshold.LoneNoise, c.Margin, threshold.Sigmas*stats.Scatter(c.Base.Throughputs()), threshold.Sigmas*stats.Scatter(c.Next.Throughputs()))
	hiccup := gap < threshold.LoneHiccup && tally.Alike(1+c.ThroughputChange, 1, 2)
	switch {
	case c.Paired:
		return Unclear
	case size <= c.Margin && noise == max(threshold.LoneNoise, c.Margin):
		return Same
	case size < noise && !farApart(c, noise), c.Next.Can.Live && (gap < threshold.LoneJitter || hiccup):
		return Unclear
	case mayBeDrift(c):
		c.Drift = true
		return Unclear
	case c.ThroughputChange < 0:
		return Slower
	}
	return Faster
}

// farApart judges by ratios where the repeats scatter widely, since no fall can pass 100%.
func farApart(c *Comparison, noise float64) bool {
	fast, slow := c.Ordered()
	return math.Abs(math.Log1p(c.ThroughputChange)) > noise && slices.Min(fast.Throughputs()) > 2*slices.Max(slow.Throughputs())
}
