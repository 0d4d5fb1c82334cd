// Package analyze explains recordings. Its functions are pure: they read
// nothing but their arguments, and change none of them.
//
// It holds the results' types and joins the stages, which are packages under internal:
// selection, measure, compare, findings and checks, and wording.
//
// Figures are in seconds, bytes and ratios.
package analyze

import (
	"fmt"
	"slices"

	"lull/analyze/internal/checks"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/wording"
	"lull/recording"
)

// Explain says where the time of a recording went, as a whole and in each of its phases.
func Explain(rec *recording.Recording, options Options) (*Report, error) {
	picked, err := options.Base.Apply(rec)
	if err != nil {
		return nil, err
	}
	if len(picked.Phases) == 1 && picked.Whole.Stretches[0].Imported() {
		picked.Whole, picked.Phases = picked.Phases[0], nil
	}
	measurer := measure.New()
	whole := measurer.Sides(options.works(), options.Timeline, picked.Whole)[0]
	report := newReport(whole)
	if err := addSlowest(report, measurer, whole, options.Slowest); err != nil {
		return nil, err
	}
	var sides []*measure.Side
	for _, phase := range picked.Phases {
		// The work and the timeline are of the whole.
		side := measurer.Sides(nil, false, phase)[0]
		sides, report.Phases = append(sides, side), append(report.Phases, newReport(side))
	}
	if len(sides) > 1 && picked.Whole.Stretches[0].Imported() && options.Work == nil {
		report = leadImported(report, rec, options, sides)
	}
	if len(picked.Labels) > 0 && report.WallSeconds == whole.Wall && report.Comparison == nil {
		report.Notes = append(report.Notes, fmt.Sprintf("The ledger is of the runs labelled %q; %s.", picked.Labels[0], selection.Offer("labels", picked.Labels)))
	}
	report.Notes = append(report.Notes, picked.Notes...)
	return report, nil
}

func newReport(s *measure.Side) *Report {
	found := wording.Findings(s, findings.Of(s))
	fix := findings.BestSetting(s, found)
	report := &Report{
		Schema: Schema, Tier: s.Run.Tier, Name: s.Name, Subject: measure.Command(s.Run), Runs: len(s.Repeats),
		WallSeconds: s.Wall, Work: s.Work, Throughput: s.Throughput(), Ledger: entries(s.Causes, s.Wall),
		Machine: machine(s), Overlap: s.Overlap, Disks: disks(s), Devices: devices(s), Threads: threads(s), Chain: chain(s),
		Cost: measure.CostOf(s), Latency: latency(s), Facts: measure.Facts(s), Timeline: timeline(s),
		Requests: newRequests(s), Latencies: latencies(s), Measures: measures(s), CPUSeconds: s.Running,
		Profile: convert(s.Stacks, newStackTime), Functions: sideFunctions(s), Objects: sideObjects(s), SystemCalls: measure.SystemCalls(s),
		Findings: convert(found, newFinding), Roots: sideRoots(s, found), Checks: wording.Checks(checks.Of(s)),
		Summary: wording.Summary(s, fix), Notes: wording.Notes(s),
	}
	if report.Headline = wording.Headline(s, report.Summary); len(report.Headline) < len(report.Summary) {
		report.BestCase = wording.BestCase(s, fix)
	}
	if len(s.Repeats) > 1 {
		report.Throughputs = s.Throughputs()
	}
	return report
}

func newFinding(f findings.Finding) Finding {
	finding := Finding{ID: f.ID, Text: f.Text, Details: &Details{Subject: f.Subject, Figures: f.Figures, Causes: slices.Clone(f.Causes)}, Aside: f.Aside}
	for _, advice := range f.Actions {
		finding.Actions = append(finding.Actions, advice.Action)
	}
	if f.Undoes {
		finding.Try = f.Actions[0].Command
	} else if len(f.Actions) > 0 {
		finding.Try = f.Actions[0].Text
	}
	return finding
}

// convert never returns nil, so that an empty list is one in JSON too.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
