package wording

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

// leastCPU is the CPU time, in seconds, below which a ratio is noise.
const leastCPU = 0.05

const unseenRequests = "Each reply on a connection counts as one request, which miscounts pipelined and multiplexed protocols and makes a long poll look slow. " +
	"If that misleads, give the work with --work."

// throughput does not give the rate that stands in for a server which hangs.
func throughput(s *measure.Side) string {
	if s.Work.Source == measure.SourceRequests && s.Served.Finished == 0 {
		return "no reply, with " + units.Number(s.Served.Stuck) + " waiting"
	}
	return s.Work.Rate(s.Throughput())
}

// serving sums up a server's requests.
func serving(s *measure.Side) []string {
	lines := []string{fmt.Sprintf("Requests take %s on average, at %s a second, with %s open at a time.", units.Seconds(s.Served.Mean()), units.Number(s.Throughput()), mean(s.Open()))}
	if s.Served.Finished == 0 {
		lines = []string{"No request was answered in " + units.Seconds(s.Wall) + "."}
	}
	return slices.Concat(lines, roughness("time", s), unanswered(s))
}

// roughness says how far an estimate from windows may be off, if that is far. Rare long requests skew it, so its margin is taken as a factor.
func roughness(what string, sides ...*measure.Side) []string {
	const seenByEveryWindow = 500 * time.Millisecond // a request that is this long
	var margin float64
	for _, s := range sides {
		if s.Served.Seconds.Quantile(0.5) < seenByEveryWindow {
			margin = math.Hypot(margin, s.Served.Margin())
		}
	}
	if math.Exp(margin) < threshold.ClearlyMore {
		return nil
	}
	return []string{fmt.Sprintf("That %s is an estimate, and may be off by a factor of %.1f or more.", what, math.Exp(margin))}
}

func mean(count float64) string {
	if count < 1 {
		return fmt.Sprintf("%.2g", count)
	}
	return tenths(count)
}

// unanswered tells of the requests that were stuck at the end.
func unanswered(s *measure.Side) (lines []string) {
	if s.Served == nil {
		return nil
	}
	noun := map[requests.Role]string{requests.Server: "request", requests.Client: "call"}[s.Served.Role]
	if count := int(math.Round(s.Served.Stuck)); count > 0 && s.Served.Oldest.Seconds() > max(s.Served.Longest.Seconds(), threshold.Noticeable*s.Wall) {
		lines = append(lines, noReply(count, noun, s.Served.Oldest))
	}
	if count := int(math.Round(s.Served.Dormant)); count > 0 && !s.Can.WithDormant {
		lines = append(lines, "Left out: "+counted(count, noun)+" that had no reply all along, and that nothing works on. Long polls look so, and so do stuck requests.")
	}
	return lines
}

func noReply(count int, noun string, oldest time.Duration) string {
	return counted(count, noun) + map[bool]string{true: " has had no reply for ", false: " have had no reply for up to "}[count == 1] + units.Seconds(oldest.Seconds()) + "."
}

// latencyVerdict is the verdict on a server.
func latencyVerdict(c *compare.Comparison) []string {
	base, next := c.Base.Served, c.Next.Served
	figures := units.Seconds(base.Mean()) + " -> " + units.Seconds(next.Mean())
	rate := "The rate is the same, at " + units.Number(c.Next.Throughput()) + " a second."
	if math.Abs(c.ThroughputChange) >= threshold.LoneNoise {
		rate = fmt.Sprintf("The rate %s from %s to %s a second.", map[bool]string{true: "fell", false: "rose"}[c.ThroughputChange < 0],
			units.Number(base.Finished/c.Base.Wall), units.Number(next.Finished/c.Next.Wall))
	}
	lines := append([]string{"Requests take " + factor(1+c.CostChange) + " as long: " + figures + ". " + rate}, roughness("change in time", c.Base, c.Next)...)
	switch {
	case next.Finished == 0:
		lines = []string{"No request was answered, where " + units.Number(c.Base.Throughput()) + " a second were."}
	case c.Verdict == compare.Same && c.ThroughputChange <= -threshold.LoneNoise:
		return []string{"The load is less, and the server is no slower. " + rate, "The mean time of a request is " + figures + ", with " + mean(c.Base.Open()) + " -> " + mean(c.Next.Open()) + " open."}
	case c.Verdict == compare.Same:
		return []string{"Requests wait no more than before: " + figures + " on average. " + rate}
	case c.Verdict == compare.Unclear:
		return []string{"Unclear: requests take " + figures + " on average. " + rate, fmt.Sprintf("That may be noise; record %d or more runs a side.", c.RunsNeeded)}
	case c.Verdict == compare.Slower && c.ThroughputChange >= threshold.LoneNoise:
		lines = append(lines, "So the load rose too, which may be why.")
	}
	before, after := base.Latencies.Quantile(0.99).Seconds(), next.Latencies.Quantile(0.99).Seconds()
	if c.Verdict == compare.Slower && before > 0 && after/before >= threshold.ClearlyMore*(1+c.CostChange) {
		lines = append(lines, "The 99th percentile went from "+units.Seconds(before)+" to "+units.Seconds(after)+".")
	}
	return append(lines, unanswered(c.Next)...)
}

// atSameRate compares what a paced load leaves free to change: the CPU time for a unit of work.
func atSameRate(c *compare.Comparison) []string {
	if !c.Live() || c.Next.Work.Source == measure.SourceRun || c.Mismatch != nil || math.Abs(c.ThroughputChange) >= threshold.LoneNoise {
		return nil
	}
	before, after := c.Base.Running/c.Base.Work.Amount, c.Next.Running/c.Next.Work.Amount
	if max(c.Base.Running, c.Next.Running) < leastCPU || before == 0 || after == 0 || tally.Alike(before, after, threshold.ClearlyMore) {
		return nil
	}
	scale, each := 1.0, strings.TrimSuffix(c.Next.Work.Unit, "s")
	if c.Next.Work.Unit == recording.UnitBytes {
		scale, each = 1e6, "MB"
	}
	return []string{fmt.Sprintf("It is the same rate, for %s the CPU: %s -> %s for each %s.", strings.Replace(factor(after/before), "%", "% of", 1), units.Seconds(before*scale), units.Seconds(after*scale), each)}
}

func factor(ratio float64) string {
	switch {
	case ratio < 1:
		return units.Percent(ratio)
	case ratio >= 10:
		return units.Number(math.Round(ratio)) + " times"
	}
	return fmt.Sprintf("%.1f times", ratio)
}

// mismatched shows each measure, and the way to settle it.
func mismatched(c *compare.Comparison) []string {
	if c.Mismatch.Estimated {
		return []string{
			fmt.Sprintf("Unclear: the bytes on sockets are estimates (%s -> %s).", throughput(c.Base), throughput(c.Next)),
			"To settle it, record with --every-call, or give the work with --work.",
		}
	}
	why := "the measures of work disagree"
	if c.Mismatch.MixShifted {
		why = "the mix of bytes has shifted, so they may not follow the work"
	}
	var measures []string
	for _, w := range c.Mismatch.Measures {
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

// Class introduces the roots of the requests between two quantiles, whose latencies go from one time to another.
func Class(low, high, from, to float64) string {
	name := map[bool]string{true: units.Percent(high-low) + " of the requests", false: "the middle half"}[high == 1]
	return fmt.Sprintf("%s take %s to %s. Of their time:", name, units.Seconds(from), units.Seconds(to))
}

// Stall says when a request stalled, for how long, and in which root for some share of that. start counts from the run's.
func Stall(start, seconds float64, clock time.Time, ongoing bool, share float64, root string) string {
	when, length, why := units.Seconds(start)+" in", units.Seconds(seconds), "unknown"
	if start < 0 {
		when = "before the recording"
	}
	if !clock.IsZero() {
		when = clock.Format("15:04:05.000 MST") + ", " + when
	}
	if ongoing {
		length += " and still going"
	}
	if root != "" {
		why = units.Percent(share) + " " + root
	}
	return length + " at " + when + ": " + why
}
