package analyze

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/wording"
	"lull/internal/fact"
)

// leadImported makes the top level of a report of several imported
// measurements. Where their sum means nothing, it is that of the one that
// matters most: the busiest disk, or the slower of two results of one test.
func leadImported(whole *Report, picked *selection.Selected, sides []*measure.Side, measurer *measure.Measurer) *Report {
	phases, lead := whole.Phases, -1
	var summary []string
	var unlike []Finding
	if c, results := widestVariants(picked, sides, measurer); c != nil {
		_, slow := c.Ordered()
		lead, summary = slices.IndexFunc(sides, func(s *measure.Side) bool { return s.Name == slow.Name }), wording.Variants(c, results)
		unlike = convert(findings.UnlikeConditions(c, otherCondition(c)), newFinding)
	} else if slices.ContainsFunc(sides, isApart) {
		lead = mostTelling(sides)
		summary = slices.Clone(phases[lead].Summary)
		if !measure.IsMonitor(sides[lead]) {
			summary = append([]string{sides[lead].Name + ":"}, summary...)
		}
	}
	report := *whole
	switch {
	case lead >= 0 && len(picked.Labels) > 0:
		if len(picked.Labels) == 2 { // more are a table of machines, and no before and after
			report.Summary = slices.Concat(whole.Summary, summary)
		}
	case lead >= 0:
		report = *phases[lead]
		report.Name, report.Summary, report.Phases = "", summary, phases
		report.Notes = append(slices.Clip(whole.Notes), fmt.Sprintf("The ledger and the work are those of %q alone.", sides[lead].Name))
	}
	report.Findings = slices.Concat(unlike, gatherFindings(&report, max(lead, 0)))
	return &report
}

// isApart reports whether a measurement cannot be added to others.
func isApart(s *measure.Side) bool {
	return measure.IsMonitor(s) || measure.Facts(s)[fact.InMemory] > 0
}

// mostTelling prefers a job's own figures to a monitor's, and then the busiest disk.
func mostTelling(sides []*measure.Side) int {
	job := func(s *measure.Side) float64 {
		if isApart(s) {
			return 0
		}
		return 1
	}
	return slices.Index(sides, slices.MaxFunc(sides, func(a, b *measure.Side) int {
		return cmp.Or(cmp.Compare(job(a), job(b)), cmp.Compare(measure.Facts(a)[fact.DiskBusy], measure.Facts(b)[fact.DiskBusy]), cmp.Compare(bytesPerSecond(a), bytesPerSecond(b)))
	}))
}

func bytesPerSecond(s *measure.Side) float64 {
	if s.Work.Source == measure.SourceRun {
		return 0
	}
	return s.Throughput()
}

// widestVariants compares the results of the test that changed most: two in their order, or else the fastest and the slowest.
func widestVariants(picked *selection.Selected, sides []*measure.Side, measurer *measure.Measurer) (widest *compare.Comparison, results int) {
	size := func(c *compare.Comparison) float64 { return math.Abs(math.Log1p(c.ThroughputChange)) }
	for _, set := range picked.Variants() {
		if isApart(sides[set[0]]) {
			continue
		}
		if len(set) > 2 {
			slices.SortStableFunc(set, func(a, b int) int { return cmp.Compare(sides[b].Throughput(), sides[a].Throughput()) })
		}
		pair := measurer.Sides(nil, false, picked.Phases[set[0]], picked.Phases[set[len(set)-1]])
		c := compare.Sides(pair[0], pair[1], DefaultMargin, false, 1)
		if c.Obstacle == compare.Comparable && (widest == nil || size(c) > size(widest)) {
			widest, results = c, len(set)
		}
	}
	return widest, results
}

var placeInName = regexp.MustCompile(`\(([/.~][^()]*)\)`)

// otherCondition returns the way in which two results differ by their names, if that is where they ran.
func otherCondition(c *compare.Comparison) string {
	if placeInName.FindString(c.Base.Name) != placeInName.FindString(c.Next.Name) {
		return "place"
	}
	return ""
}

// gatherFindings lists the phases' findings, those of one phase first, and ends with its next step.
func gatherFindings(report *Report, first int) (all []Finding) {
	const mostOfAKind = 2
	holders, ofKind := map[string]int{}, map[string]int{}
	for _, phase := range report.Phases {
		for _, f := range phase.Findings {
			holders[f.Text]++
		}
	}
	var next []Finding
	for i, phase := range slices.Concat(report.Phases[first:first+1], report.Phases[:first], report.Phases[first+1:]) {
		for _, f := range phase.Findings {
			if f.ID == findings.NextStep && next == nil {
				next = []Finding{f}
			}
			idleDisk := i > 0 && f.ID == "disk-load" && phase.Facts[fact.Samples] > 0 && phase.Facts[fact.DiskBusy] < 0.5
			if f.ID == findings.NextStep || holders[f.Text] == 0 || ofKind[f.ID] == mostOfAKind || idleDisk {
				continue
			}
			shared := holders[f.Text] == len(report.Phases) || phase.Facts[fact.Samples] > 0
			if holders[f.Text] = 0; !shared {
				f.Text = phase.Name + ": " + f.Text
			}
			all, ofKind[f.ID] = append(all, f), ofKind[f.ID]+1
		}
	}
	return slices.Concat([]Finding{}, all, next)
}
