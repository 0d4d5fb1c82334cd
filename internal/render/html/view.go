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
	Roots   []rootRow
	Facts   []rootFacts
	// Waits is the picture of who waits for whom, and WaitsOf names the whole that its shares are of.
	Waits   []*wait
	WaitsOf string
	// Lead stands above the Headline, and Summary under it.
	Lead, Headline string
	Summary        []string
	Subject        string
	Main           *chart
	// Reasons stand beside the main chart, and Checks and Caveats under it.
	Reasons, Checks, Caveats []doc.Section
	// Suspect is true if the first change bears on the top cause.
	Suspect bool
	// Requests tells of the slowest and the typical ones. Stalls has a line for each, of which the first few are shown at once.
	Requests []doc.Section
	Stalls   []stallList
	Evidence []*chart
	About    []doc.Section
	// Objects has a line for each file, socket and lock.
	Objects []string
	// Missing has a line for each picture that the input cannot fill.
	Missing []string

	sides []side
}

// A side is one report of a view. Its name is "" if it is the only one.
type side struct {
	name string
	*analyze.Report
	// ofRequests is true if its shares are of the time of its requests.
	ofRequests bool
}

func sideOf(name string, report *analyze.Report) side {
	return side{name, report, report.Requests != nil && report.Requests.Role == "server" && report.Work.Source == "requests"}
}

func sidesOf(diff *analyze.Diff) []side {
	return []side{{"base", diff.Base, diff.ByLatency}, {"new", diff.New, diff.ByLatency}}
}

// open is the factor that turns the ledger's seconds, which sum to the wall time, into those that its shares are of.
func (s side) open() float64 {
	if s.ofRequests {
		return s.Requests.Open
	}
	return 1
}

func (s side) whole() string {
	if s.ofRequests {
		return "the requests' time"
	}
	return "the wall time"
}

func reportView(n *names, report *analyze.Report) *view {
	all, only := doc.Detail{All: true}, sideOf("", report)
	v := &view{Name: report.Name, Subject: report.Subject, Main: ledgerChart(only), sides: []side{only}}
	d := doc.OfReport(report, doc.Detail{})
	v.say(d.Summary, doc.Reasons(report.Findings, report.Checks, nil, all))
	objects, _ := doc.ReportObjects(report)
	v.addRoots(n, d, report.Roots, objects)
	v.Waits, v.WaitsOf = waitsOf(n, report.Roots, only), only.whole()
	// Without roots the answer is the top cause, and the throughput only sets the scene.
	if v.Roots == nil && len(v.Summary) > 0 && v.Lead == "" && len(report.Ledger) > 0 && report.Ledger[0].Cause != cause.Unsplit {
		v.Lead = v.Headline
		v.Headline, v.Summary = firstSentence(v.Summary)
	}
	v.addRequests()
	v.addReportFunctions(report)
	v.addObjects(objects)
	v.addDevices(doc.ReportDevices(report))
	v.addEvidence()
	v.About = doc.Evidence(report)
	v.addAbout(doc.AboutReport(report, all))
	return v
}

func diffView(n *names, diff *analyze.Diff) *view {
	v := &view{Name: diff.Name, Verdict: diff.Verdict, Subject: diff.New.Subject, Main: changeChart(diff), sides: sidesOf(diff)}
	d := doc.OfDiff(diff, doc.Detail{})
	v.say(d.Summary, doc.Reasons(diff.Findings, diff.Checks, diff.Changes, doc.Detail{All: true}))
	objects, _ := doc.DiffObjects(diff)
	roots := doc.ChangeRoots(diff)
	v.addRoots(n, d, roots, objects)
	switch base, next := v.sides[0], v.sides[1]; {
	case roots == nil:
		v.Waits, v.WaitsOf = waitsOf(n, next.Roots, next), next.whole()+" on the new side"
	case diff.Verdict == analyze.Faster:
		v.Waits, v.WaitsOf = waitsOf(n, roots, base), "the gain, along the base's chains"
	default:
		v.Waits, v.WaitsOf = waitsOf(n, roots, next), "the loss"
	}
	// A long list of changes would push the answer off the screen, so it goes last.
	if at := slices.IndexFunc(v.Reasons, func(s doc.Section) bool { return s.Label == doc.Changed }); at >= 0 {
		if brief := doc.Changes(diff.Changes, doc.Detail{}, "under Details"); !slices.Equal(brief, v.Reasons[at].Items) {
			v.About = append(v.About, doc.Section{Label: "All changes", Items: v.Reasons[at].Items})
			v.Reasons[at].Items = brief
		}
	}
	// A setting that bears on the top cause, and the command that undoes it, are what a reader acts on.
	if v.Suspect = len(diff.Changes) > 0 && diff.Changes[0].Relevant; v.Suspect && v.Reasons[0].Label == doc.Why {
		v.Reasons = append(v.Reasons[1:], v.Reasons[0])
	}
	v.addRequests()
	v.addDiffFunctions(diff)
	v.addObjects(objects)
	v.addDevices(doc.DiffDevices(diff))
	v.addEvidence()
	for _, s := range v.sides {
		for _, section := range doc.Evidence(s.Report) {
			section.Label += ", " + s.name
			v.About = append(v.About, section)
		}
	}
	v.addAbout(doc.AboutDiff(diff))
	return v
}

func (v *view) say(summary []string, sections []doc.Section) {
	v.Lead, v.Headline, v.Summary, v.Reasons, v.Checks = "", "", nil, nil, nil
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
