package findings

import (
	"cmp"
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const shortestProfiled = 0.1 // seconds; a shorter run is mostly the cost of starting

func profilerOverhead(s *measure.Side) []Finding {
	share := measure.Overhead(s)
	if share < threshold.DefaultMargin || s.Wall < shortestProfiled {
		return nil
	}
	return []Finding{{
		ID: "profiler-overhead", Causes: []cause.Cause{cause.Profiler}, Figures: []Figure{{"share", share, inRatio}},
		Text: fmt.Sprintf("Profiling took about %s of the workload's time.", units.Percent(share)),
	}}
}

// instrumented finds the profiler's own code in an imported profile.
func instrumented(s *measure.Side, profile string) []Finding {
	share := s.Share(cause.Profiler)
	if s.Can.Live || share < threshold.DefaultMargin {
		return nil
	}
	return []Finding{{
		ID: "profiler-overhead", Causes: []cause.Cause{cause.Profiler}, Figures: []Figure{{"share", share, inRatio}},
		Text:    fmt.Sprintf("The profiler's own code, such as mcount, is %s of %s. It inflates the CPU time, most where calls are many.", units.Percent(share), profile),
		Actions: toMeasure("measure throughput without the profiler, or use one that only samples"),
	}}
}

// instrumentedSide tells of one side only, since the lesson is the same for both.
func instrumentedSide(c *compare.Comparison) []Finding {
	if found := instrumented(c.Next, "the new profile"); found != nil {
		return found
	}
	return instrumented(c.Base, "the base profile")
}

// caveats says why a side's figures deserve less trust.
func caveats(s *measure.Side) []Finding {
	if !s.Can.Live {
		return nil
	}
	return append(profilerOverhead(s), lostSamples(s)...)
}

func lostSamples(s *measure.Side) []Finding {
	var requests float64
	for _, sum := range s.Requests {
		requests += sum.Count
	}
	unplaced := s.Share(cause.Unknown) >= threshold.Slight
	matters := map[string]bool{
		"threads": true, "intervals": unplaced, "stacks": unplaced,
		"samples":  s.Count(recording.Lost, "samples") > threshold.Slight*s.Samples,
		"replies":  s.Served != nil && s.Count(recording.Lost, "replies") > threshold.Slight*s.Served.Finished,
		"requests": s.Count(recording.Lost, "requests") > max(threshold.Slight*requests, threshold.FewRequests),
	}
	// The kernel gives one count for a full ring, which carries forks, exits and mappings too.
	names := map[string]string{"samples": "samples or process events"}
	var losses []string
	var figures []Figure
	for _, kind := range []string{"threads", "intervals", "stacks", "samples", "requests", "replies"} {
		if count := s.Count(recording.Lost, kind); count > 0 && matters[kind] {
			figures = append(figures, Figure{kind, count, inCount})
			losses = append(losses, units.Number(count)+" "+cmp.Or(names[kind], kind))
		}
	}
	if len(losses) == 0 {
		return nil
	}
	if len(losses) == 1 && matters["requests"] {
		return []Finding{{
			ID: "lost-samples", Figures: figures,
			Text: "Lull missed " + losses[0] + ". The times by cause are complete, but the disks' figures leave them out.",
		}}
	}
	if len(losses) == 1 && matters["replies"] {
		return []Finding{{
			ID: "lost-samples", Figures: figures, Actions: toMeasure("Give the work with --work-command or --work-pattern."),
			Text: "Lull had no room for " + losses[0] + " on sockets. The count of requests and their latencies leave them out.",
		}}
	}
	return []Finding{{
		ID: "lost-samples", Figures: figures,
		Text:    "Lull had no room for " + plain.List(losses) + ". Their time is left out, or shown as unknown.",
		Actions: toMeasure("Record with a shorter --interval, or watch a part of the workload."),
	}}
}

func caveatsOfBoth(c *compare.Comparison) []Finding { return onBothSides(c, caveats) }

func instrumentedProfile(s *measure.Side) []Finding { return instrumented(s, "the profile") }
