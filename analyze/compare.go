package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"lull/analyze/internal/checks"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/wording"
	"lull/recording"
)

// Compare explains how the throughput of new differs from that of base. The two may be one recording.
func Compare(base, new *recording.Recording, options Options) (*Diff, error) {
	before, err := options.Base.Apply(base)
	if err != nil {
		return nil, fmt.Errorf("base: %w", err)
	}
	after, err := options.New.Apply(new)
	if err != nil {
		return nil, fmt.Errorf("new: %w", err)
	}
	pairs, notes, err := selection.Pair(before, after)
	if err != nil {
		return nil, err
	}
	measurer := measure.New()
	phases := convert(pairs, func(pair [2]selection.Group) *compare.Comparison {
		sides := measurer.Sides(options.works(), options.Timeline, pair[:]...)
		judge := func(sides []*measure.Side) *compare.Comparison {
			return compare.Sides(sides[0], sides[1], cmp.Or(options.Margin, DefaultMargin), options.Paired, len(pairs))
		}
		c := judge(sides)
		if compare.CallsTookLonger(c) {
			if byCalls := judge(measurer.SidesByCalls(options.works(), options.Timeline, pair[:]...)); byCalls.Changed() {
				return byCalls
			}
		}
		return c
	})
	diffs, worst := convert(phases, newDiff), compare.Worst(phases)
	diff := *diffs[worst]
	if err := cmp.Or(addSlowest(diff.Base, measurer, phases[worst].Base, options.Slowest), addSlowest(diff.New, measurer, phases[worst].Next, options.Slowest)); err != nil {
		return nil, err
	}
	if len(diffs) > 1 {
		diff.Phases, diff.Summary = diffs, wording.Phases(phases[worst], phases)
		diff.Headline = wording.DiffHeadline(phases[worst], diff.Summary)
		leadWithTests(&diff, phases)
	}
	diff.Untimed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Untimed, after.Untimed))))
	for _, note := range slices.Concat(notes, before.Notes, after.Notes) {
		diff.Notes = tally.AppendNew(slices.Clip(diff.Notes), note)
	}
	return &diff, nil
}

// tiers has the finest first.
var tiers = []recording.Tier{recording.TierEBPF, recording.TierPerf, recording.TierProc, recording.TierImported}

func newDiff(c *compare.Comparison) *Diff {
	found := wording.Findings(c.Next, findings.OfChange(c))
	diff := &Diff{
		Schema: Schema, Name: c.Name, Tier: tiers[max(slices.Index(tiers, c.Base.Run.Tier), slices.Index(tiers, c.Next.Run.Tier), 0)],
		Verdict: c.Verdict, ByLatency: c.Next.ByLatency(), ThroughputChange: c.ThroughputChange, Interval: c.Interval, RunsNeeded: c.RunsNeeded,
		HasShares: c.HasShares, Causes: c.Causes, Functions: diffFunctions(c), Changes: wording.Changes(c.Changes),
		Findings: convert(found, newFinding), Roots: diffRoots(c, found), Checks: wording.Checks(checks.OfChange(c)),
		Objects: diffObjects(c),
		Summary: wording.DiffSummary(c), Notes: wording.DiffNotes(c), Base: newReport(c.Base), New: newReport(c.Next),
		Devices: diffDevices(c.Base, c.Next),
	}
	if diff.Headline = wording.DiffHeadline(c, diff.Summary); c.Next.Served != nil {
		diff.LatencyChange, diff.OpenRequests = new(tally.Quotient(c.Next.Served.Mean(), c.Base.Served.Mean())-1), &BothSides{c.Base.Open(), c.Next.Open()}
	}
	return diff
}
