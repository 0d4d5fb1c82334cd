package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/wording"
	"lull/internal/fact"
	"lull/recording"
)

// CompareWithin compares the two systems, or results of one test, that pasted output sets against each
// other. Of more systems it takes the first, and the next that differs. It is nil if there are none.
func CompareWithin(rec *recording.Recording, options Options) *Diff {
	diff, _ := compareRivals(rec, options)
	return diff
}

// compareRivals also returns the label and the phase of the slower side.
func compareRivals(rec *recording.Recording, options Options) (*Diff, Selection) {
	const mostCompared = 5
	rivals, results := options.Base.Rivals(rec)
	var diffs []*Diff
	for i := 1; i < min(len(rivals), mostCompared); i++ {
		options.Base, options.New = rivals[0], rivals[i]
		if diff, err := Compare(rec, rec, options); err == nil {
			diff.Summary, diffs = slices.Insert(diff.Summary, 0, wording.Title(rivals[0], rivals[i], results)), append(diffs, diff)
		}
	}
	if diffs == nil {
		return nil, Selection{}
	}
	changed := func(d *Diff) bool { return d.Verdict == Slower || d.Verdict == Faster }
	lead := max(0, slices.IndexFunc(diffs, func(d *Diff) bool { return changed(d) || slices.ContainsFunc(d.Phases, changed) }))
	diff := diffs[lead]
	for _, other := range slices.Delete(diffs, lead, lead+1) {
		diff.Summary = append(diff.Summary, strings.Join(other.Summary[:min(3, len(other.Summary))], " "))
	}
	diff.Findings = append(convert(wording.Findings(&measure.Side{}, findings.OfRivals(rivals, results, diff.Base.Facts, diff.New.Facts)), newFinding), diff.Findings...)
	if diff.ThroughputChange > 0 {
		return diff, Selection{Label: rivals[0].Label, Phase: diff.Base.Name}
	}
	return diff, Selection{Label: rivals[lead+1].Label, Phase: diff.New.Name}
}

// leadWithTests tells of all the tests of pasted output, since the one that lost most may show least.
// A monitor, a profile or a test of memory gives the verdict only if there is nothing else.
func leadWithTests(diff *Diff, phases []*compare.Comparison) {
	if phases[0].Live() {
		return
	}
	jobs, diffs := slices.DeleteFunc(slices.Clone(phases), func(c *compare.Comparison) bool { return !measure.IsJob(c.Base) }), diff.Phases
	if len(jobs) == 0 {
		jobs = phases
	}
	worst := slices.Index(phases, jobs[compare.Worst(jobs)])
	*diff = *diffs[worst]
	diff.Phases, diff.Summary = diffs, wording.Tests(jobs, phases)
	diff.Findings = gatherFindings(convert(diffs, func(d *Diff) *Report { return &Report{Name: d.Name, Findings: d.Findings} }), worst)
	for _, note := range slices.Concat(convert(diffs, func(d *Diff) []string { return d.Notes })...) {
		diff.Notes = tally.AppendNew(slices.Clip(diff.Notes), note)
	}
}

// leadImported makes the top level of a report of several imported measurements. Where their sum means
// nothing, it is that of the one that matters most: the slower of two that compare, or else the busiest disk.
func leadImported(whole *Report, rec *recording.Recording, options Options, sides []*measure.Side) *Report {
	diff, slower := compareRivals(rec, options)
	lead := slices.IndexFunc(sides, func(s *measure.Side) bool {
		return s.Run.Label == slower.Label && (slower.Phase == "" || s.Name == slower.Phase || s.Name == slower.Label+": "+slower.Phase)
	})
	// What a disk moved is its load and not its speed, and two profiles of shares alone always hold as much.
	if diff == nil || lead < 0 || !measure.IsJob(sides[lead]) && (sides[lead].Can.WallTime || !diff.HasShares) {
		diff, lead = nil, mostTelling(sides)
	}
	report := *whole
	alone := diff != nil || slices.ContainsFunc(sides, func(s *measure.Side) bool { return s.Can.WallTime && !measure.IsJob(s) })
	if alone {
		report = *whole.Phases[lead]
		report.Name, report.Phases, report.Comparison = "", whole.Phases, diff
		report.Notes = append(slices.Clip(cmp.Or(diff, &Diff{Notes: whole.Notes}).Notes), fmt.Sprintf("The ledger and the work are those of %q alone.", sides[lead].Name))
	}
	if report.Findings = gatherFindings(whole.Phases, lead); diff == nil {
		jobs := slices.DeleteFunc(slices.Clone(sides), func(s *measure.Side) bool { return !measure.IsJob(s) })
		if len(jobs) > 1 && len(selection.InSequence(selection.Stretch{Run: jobs[0].Run})) > 1 {
			report.Summary = wording.Measurements(jobs)
		} else if alone && !measure.IsMonitor(sides[lead]) {
			report.Summary = append([]string{sides[lead].Name + ":"}, report.Summary...)
		}
		if at := slices.IndexFunc(sides, func(s *measure.Side) bool { return !s.Can.WallTime }); at > 0 {
			report.Summary = slices.Concat(report.Summary, whole.Phases[at].Summary)
		}
		return &report
	}
	ofChange := slices.DeleteFunc(slices.Clone(diff.Findings), func(f Finding) bool {
		return slices.ContainsFunc(report.Findings, func(known Finding) bool { return known.ID == f.ID })
	})
	report.Summary, report.Findings = diff.Summary, append(ofChange, report.Findings...)
	return &report
}

// mostTelling prefers a job's own figures to a monitor's, and then the busiest disk.
func mostTelling(sides []*measure.Side) int {
	rank := func(s *measure.Side) []float64 {
		facts := measure.Facts(s)
		return []float64{map[bool]float64{true: 1}[measure.IsJob(s)], facts[fact.DiskBusy], facts[fact.DiskReadBytes] + facts[fact.DiskWriteBytes]}
	}
	return slices.Index(sides, slices.MaxFunc(sides, func(a, b *measure.Side) int { return slices.Compare(rank(a), rank(b)) }))
}

// gatherFindings lists the phases' findings, those of one phase first, and ends with its next step.
func gatherFindings(phases []*Report, first int) (all []Finding) {
	const mostOfAKind = 2
	holders, ofKind := map[string]int{}, map[string]int{}
	for _, phase := range phases {
		for _, f := range phase.Findings {
			holders[f.Text]++
		}
	}
	var next []Finding
	for i, phase := range slices.Concat(phases[first:first+1], phases[:first], phases[first+1:]) {
		for _, f := range phase.Findings {
			if f.ID == findings.NextStep && next == nil {
				next = []Finding{f}
			}
			idleDisk := i > 0 && f.ID == "disk-load" && phase.Facts[fact.Samples] > 0 && phase.Facts[fact.DiskBusy] < 0.5
			if f.ID == findings.NextStep || holders[f.Text] == 0 || ofKind[f.ID] == mostOfAKind || idleDisk {
				continue
			}
			shared := holders[f.Text] == len(phases) || strings.HasPrefix(f.Text, phase.Name) || phase.Facts[fact.Samples] > 0 && !strings.Contains(phase.Name, ": ")
			if holders[f.Text] = 0; !shared {
				f.Text = phase.Name + ": " + f.Text
			}
			all, ofKind[f.ID] = append(all, f), ofKind[f.ID]+1
		}
	}
	return slices.Concat([]Finding{}, all, next)
}
