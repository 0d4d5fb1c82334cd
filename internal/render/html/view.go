package html

import (
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/render/doc"
)

// A view is the answer for a whole recording or comparison, or for one phase.
type view struct {
	Name    string
	Verdict string // of a comparison
	// Lead stands above the Headline, and Summary under it.
	Lead, Headline string
	Summary        []string
	Subject        string
	Main           *chart
	// Reasons stand beside the main chart, and Checks under it.
	Reasons, Checks []doc.Section
	Evidence        []*chart
	About           []doc.Section
	// Missing has a line for each picture that the input cannot fill.
	Missing []string
}

// A side is one report of a view. Its name is "" if it is the only one.
type side struct {
	name string
	*analyze.Report
}

func reportView(report *analyze.Report) *view {
	all := doc.Detail{All: true}
	v := &view{Name: report.Name, Subject: report.Subject, Main: ledgerChart(report)}
	v.say(report.Summary, doc.Reasons(report.Findings, report.Checks, nil, all))
	// For one run the answer is the top cause, and its throughput only sets the scene.
	if len(v.Summary) > 0 && v.Lead == "" && len(report.Ledger) > 0 && report.Ledger[0].Cause != cause.Unsplit {
		first, rest, more := strings.Cut(v.Summary[0], ". ")
		v.Lead, v.Headline, v.Summary = v.Headline, strings.TrimSuffix(first, "."), v.Summary[1:]
		if more {
			v.Summary = append([]string{rest}, v.Summary...)
		}
	}
	v.addEvidence(side{"", report})
	v.About = append(doc.Evidence(report), doc.AboutReport(report, all)...)
	return v
}

func diffView(diff *analyze.Diff) *view {
	v := &view{Name: diff.Name, Verdict: diff.Verdict, Subject: diff.New.Subject, Main: changeChart(diff)}
	v.say(diff.Summary, doc.Reasons(diff.Findings, diff.Checks, diff.Changes, doc.Detail{All: true}))
	// A long list of changes would push the answer off the screen, so it goes last.
	if at := slices.IndexFunc(v.Reasons, func(s doc.Section) bool { return s.Label == doc.Changed }); at >= 0 {
		if brief := doc.Changes(diff.Changes, doc.Detail{}, "under Details"); !slices.Equal(brief, v.Reasons[at].Items) {
			v.About = append(v.About, doc.Section{Label: "All changes", Items: v.Reasons[at].Items})
			v.Reasons[at].Items = brief
		}
	}
	sides := []side{{"base", diff.Base}, {"new", diff.New}}
	v.addEvidence(sides...)
	for _, s := range sides {
		for _, section := range doc.Evidence(s.Report) {
			section.Label += ", " + s.name
			v.About = append(v.About, section)
		}
	}
	v.About = append(v.About, doc.AboutDiff(diff)...)
	return v
}

func (v *view) say(summary []string, sections []doc.Section) {
	v.Lead, v.Headline, v.Summary, v.Reasons, v.Checks = "", "", nil, nil, nil
	if len(summary) > 1 && strings.HasSuffix(summary[0], ":") {
		v.Lead, summary = summary[0], summary[1:]
	}
	if len(summary) > 0 {
		v.Headline, v.Summary = strings.TrimSuffix(summary[0], "."), summary[1:]
	}
	for _, section := range sections {
		if slices.Contains([]string{doc.Why, doc.Changed, doc.Try}, section.Label) {
			v.Reasons = append(v.Reasons, section)
		} else {
			v.Checks = append(v.Checks, section)
		}
	}
}
