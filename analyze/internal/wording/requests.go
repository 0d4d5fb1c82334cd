package wording

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	// At the same rate, a cost or a median counts as changed from clearlyMore times on, and a tail from tailMore.
	clearlyMore = 1.5
	tailMore    = 2
	// leastCPU is the CPU time, in seconds, and leastTail the number of operations, below which a ratio is noise.
	leastCPU  = 0.05
	leastTail = 300
)

const unseenRequests = "Each reply on a connection counts as one request, which miscounts pipelined and multiplexed protocols and makes a long poll look slow. " +
	"If that misleads, give the work with --work."

// throughput does not give the rate that stands in for a server which hangs.
func throughput(s *measure.Side) string {
	if s.Work.Source == measure.SourceRequests && s.Served.Finished == 0 {
		return "no reply, with " + units.Number(s.Served.Open) + " waiting"
	}
	return s.Work.Rate(s.Throughput())
}

// atSameRate compares what a paced load leaves free to change: the CPU time for a unit of work, and latency.
func atSameRate(c *compare.Comparison) (lines []string) {
	if !c.Live() || c.Next.Work.Source == measure.SourceRun || c.Doubt != nil || !tally.Alike(1+c.ThroughputChange, 1, 1.15) {
		return nil
	}
	before, after := c.Base.Running/c.Base.Work.Amount, c.Next.Running/c.Next.Work.Amount
	if max(c.Base.Running, c.Next.Running) >= leastCPU && before > 0 && after > 0 && !tally.Alike(before, after, clearlyMore) {
		scale, each := 1.0, strings.TrimSuffix(c.Next.Work.Unit, "s")
		if c.Next.Work.Unit == recording.UnitBytes {
			scale, each = 1e6, "MB"
		}
		lines = append(lines, fmt.Sprintf("It is the same rate, for %s the CPU: %s -> %s for each %s.",
			factor(after/before), units.Seconds(before*scale), units.Seconds(after*scale), each))
	}
	base, next := c.Base.Latencies[measure.LatencyOfRequests], c.Next.Latencies[measure.LatencyOfRequests]
	describe := func(name string, share, least float64) string {
		before, after := base.Quantile(share).Seconds(), next.Quantile(share).Seconds()
		if before == 0 || after == 0 || tally.Alike(before, after, least) {
			return ""
		}
		return fmt.Sprintf("At the %s, a request takes %s as long: %s -> %s.", name, factor(after/before), units.Seconds(before), units.Seconds(after))
	}
	latency := describe("median", 0.5, clearlyMore)
	if latency == "" && min(base.Count(), next.Count()) >= leastTail {
		latency = describe("99th percentile", 0.99, tailMore)
	}
	if latency != "" {
		lines = append(lines, latency)
	}
	if row := grownAtSameRate(c); row != nil && len(lines) > 0 {
		lines = append(lines, "What changed most is "+RootDiff(c, *row)+".")
	}
	return lines
}

func factor(ratio float64) string {
	if ratio < 1 {
		return units.Percent(ratio) + " of"
	}
	return fmt.Sprintf("%.1f times", ratio)
}

// grownAtSameRate returns the root that has most of the change in the time that is not spent waiting for work, if one has.
func grownAtSameRate(c *compare.Comparison) *compare.RootDiff {
	busy := slices.DeleteFunc(slices.Clone(c.Roots), func(row compare.RootDiff) bool { return row.Paces() })
	var total float64
	for _, row := range busy {
		total += row.NewCost - row.BaseCost
	}
	for i, row := range busy {
		if tally.Quotient(row.NewCost-row.BaseCost, total) > 0.5 && !tally.Alike(row.NewCost, row.BaseCost, clearlyMore) {
			return &busy[i]
		}
	}
	return nil
}

// doubtful shows each measure, and the way to settle it.
func doubtful(c *compare.Comparison) []string {
	if c.Doubt.Estimated {
		return []string{
			fmt.Sprintf("Unclear: the bytes on sockets are estimates (%s -> %s).", throughput(c.Base), throughput(c.Next)),
			"To settle it, record with --every-call, or give the work with --work.",
		}
	}
	why := "the measures of work disagree"
	if c.Doubt.MixShifted {
		why = "the mix of bytes has shifted, so they may not follow the work"
	}
	var measures []string
	for _, w := range c.Doubt.Witnesses {
		write := func(rate float64) string { return units.Rate(rate, w.Unit) }
		if w.Unit == "CPUs" {
			write = func(rate float64) string { return units.Percent(rate) + " of a CPU" }
		}
		if w.Base+w.New > 0 {
			measures = append(measures, w.Name+" "+write(w.Base)+" -> "+write(w.New))
		}
	}
	return []string{
		"Unclear: " + why + ".",
		"They are: " + plain.List(measures) + ".",
		"To settle it, give what each side got done, as in --base-work 1370ops --new-work 713ops.",
	}
}
