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
	// Roots has a section for each, labelled with its share.
	Roots []doc.Section
	// Lead stands above the Headline, and Summary under it.
	Lead, Headline string
	Summary        []string
	Subject        string
	Main           *chart
	// Reasons stand beside the main chart, and Checks and Caveats under it.
	Reasons, Checks, Caveats []doc.Section
	// Suspect is true if the first change bears on the top cause.
	Suspect bool
	// Advice holds what to try about a finding, by the finding's text.
	Advice   map[string]string
	Evidence []*chart
	About    []doc.Section
	// Objects has a line for each file, socket and lock.
	Objects []string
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
	v.Roots = doc.Roots(report.Roots, report.Tier, doc.Detail{})
	// For one run the answer is the top cause, and its throughput only sets the scene.
	if len(v.Summary) > 0 && v.Lead == "" && len(report.Ledger) > 0 && report.Ledger[0].Cause != cause.Unsplit {
		v.Lead = v.Headline
		v.Headline, v.Summary = firstSentence(v.Summary)
	}
	v.advise(report.Findings)
	v.addRequests(side{"", report})
	v.addReportFunctions(report)
	v.addObjects(doc.ReportObjects(report))
	v.addDevices(doc.ReportDevices(report))
	v.addEvidence(side{"", report})
	v.About = doc.Evidence(report)
	v.addAbout(doc.AboutReport(report, all))
	return v
}

func diffView(diff *analyze.Diff) *view {
	v := &view{Name: diff.Name, Verdict: diff.Verdict, Subject: diff.New.Subject, Main: changeChart(diff)}
	v.say(diff.Summary, doc.Reasons(diff.Findings, diff.Checks, diff.Changes, doc.Detail{All: true}))
	v.Roots = doc.Roots(doc.ChangeRoots(diff), diff.Tier, doc.Detail{})
	// A long list of changes would push the answer off the screen, so it goes last.
	if at := slices.IndexFunc(v.Reasons, func(s doc.Section) bool { return s.Label == doc.Changed }); at >= 0 {
		if brief := doc.Changes(diff.Changes, doc.Detail{}, "under Details"); !slices.Equal(brief, v.Reasons[at].Items) {
			v.About = append(v.About, doc.Section{Label: "All changes", Items: v.Reasons[at].Items})
			v.Reasons[at].Items = brief
		}
	}
	v.advise(diff.Findings)
	// A setting that bears on the top cause, and the command that undoes it, are what a reader acts on.
	if v.Suspect = len(diff.Changes) > 0 && diff.Changes[0].Relevant; v.Suspect && v.Reasons[0].Label == doc.Why {
		v.Reasons = append(v.Reasons[1:], v.Reasons[0])
	}
	sides := []side{{"base", diff.Base}, {"new", diff.New}}
	v.addRequests(sides...)
	v.addDiffFunctions(diff)
	v.addObjects(doc.DiffObjects(diff))
	v.addDevices(doc.DiffDevices(diff))
	v.addEvidence(sides...)
	for _, s := range sides {
		for _, section := range doc.Evidence(s.Report) {
			section.Label += ", " + s.name
			v.About = append(v.About, section)
		}
	}
	v.addAbout(doc.AboutDiff(diff))
	return v
}

func (v *view) say(summary []string, sections []doc.Section) {
	v.Lead, v.Headline, v.Summary, v.Roots, v.Reasons, v.Checks = "", "", nil, nil, nil, nil
	if len(summary) > 1 && strings.HasSuffix(summary[0], ":") {
		v.Lead, summary = summary[0], summary[1:]
	}
	if len(summary) > 0 {
		v.Headline, v.Summary = firstSentence(summary)
	}
	for _, section := range sections {
		if slices.Contains([]string{doc.Why, doc.Changed, doc.Try}, section.Label) {
			v.Reasons = append(v.Reasons, section)
		} else {
			v.Checks = append(v.Checks, section)
		}
	}
}

// advise moves advice in words next to its finding, and leaves the commands under Try.
func (v *view) advise(findings []analyze.Finding) {
	at := slices.IndexFunc(v.Reasons, func(s doc.Section) bool { return s.Label == doc.Try })
	if at < 0 {
		return
	}
	v.Advice = map[string]string{}
	try := &v.Reasons[at]
	for _, finding := range findings {
		if i := slices.Index(try.Items, finding.Try); i >= 0 && !try.HasCommand(finding.Try) {
			v.Advice[finding.Text], try.Items = finding.Try, slices.Delete(try.Items, i, i+1)
		}
	}
	if len(try.Items) == 0 {
		v.Reasons = slices.Delete(v.Reasons, at, at+1)
	}
}

// addAbout keeps what limits trust in the answer next to it.
func (v *view) addAbout(sections []doc.Section) {
	for _, section := range sections {
		if section.Label == doc.Note || section.Label == doc.Range {
			v.Caveats = append(v.Caveats, section)
		} else {
			v.About = append(v.About, section)
		}
	}
}

func firstSentence(lines []string) (first string, rest []string) {
	first, tail, more := strings.Cut(lines[0], ". ")
	if more {
		rest = []string{tail}
	}
	return strings.TrimSuffix(first, "."), append(rest, lines[1:]...)
}

// byReason joins lines of the form "what: why" that have the same why.
func byReason(lists ...[]string) (lines []string) {
	var reasons []string
	things := map[string][]string{}
	for _, line := range slices.Concat(lists...) {
		what, why, _ := strings.Cut(line, ": ")
		if things[why] == nil {
			reasons = append(reasons, why)
		}
		things[why] = append(things[why], what)
	}
	for _, why := range reasons {
		lines = append(lines, strings.Join(things[why], "; ")+": "+why)
	}
	return lines
}
