package doc

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"lull/analyze"
	"lull/internal/text/units"
)

const noSystemCalls = "No system calls were counted. That takes the ebpf tier, and a recording by this release."

// addSystemCalls lists a report's, or the two sides' of a diff for a unit of work, if they were asked for.
func (d *Document) addSystemCalls(detail Detail, reports ...*analyze.Report) {
	switch {
	case !slices.Contains(detail.By, ByCall):
	case slices.ContainsFunc(reports, func(r *analyze.Report) bool { return r.SystemCalls == nil }):
		d.addSections(Section{Label: "Calls", Items: []string{noSystemCalls}})
	case len(reports) == 1:
		d.addTable(systemCallTable(reports[0]))
	default:
		d.addTable(systemCallDiffTable(reports[0], reports[1]))
	}
	estimated := func(r *analyze.Report) bool { return len(r.SystemCalls) > 0 && r.SystemCalls[0].Estimated }
	if slices.Contains(detail.By, ByCall) && slices.ContainsFunc(reports, estimated) {
		d.noteEstimates()
	}
}

func count(call analyze.SystemCall) string {
	if call.Estimated {
		return "~" + units.Number(math.Round(call.Count))
	}
	return units.Number(call.Count)
}

func failures(call analyze.SystemCall) string {
	if call.Failed == 0 {
		return ""
	}
	return units.Number(math.Ceil(call.Failed)) + " " + call.Error
}

func systemCallTable(report *analyze.Report) *Table {
	table := newTable("system call", "calls", "errors", "time", "each")
	for _, call := range report.SystemCalls {
		table.add(call.Name, count(call), failures(call), units.Seconds(call.Seconds), units.Seconds(call.Seconds/call.Count))
	}
	return table.dropEmptyColumns()
}

// systemCallDiffTable has the new side's counts for the base's amount of work, with the largest change first.
func systemCallDiffTable(base, next *analyze.Report) *Table {
	sides := map[string][2]analyze.SystemCall{}
	for side, report := range []*analyze.Report{base, next} {
		for _, call := range report.SystemCalls {
			both, scale := sides[call.Name], base.Work.Amount/report.Work.Amount
			call.Count, call.Failed, call.Seconds = call.Count*scale, call.Failed*scale, call.Seconds*scale
			both[side] = call
			sides[call.Name] = both
		}
	}
	change := func(name string) float64 { return math.Abs(sides[name][1].Count - sides[name][0].Count) }
	table := newTable("for the same work", "base calls", "new calls", "base time", "new time", "new errors")
	for _, name := range slices.SortedFunc(maps.Keys(sides), func(a, b string) int { return cmp.Or(cmp.Compare(change(b), change(a)), cmp.Compare(a, b)) }) {
		before, after := sides[name][0], sides[name][1]
		table.add(name, count(before), count(after), units.Seconds(before.Seconds), units.Seconds(after.Seconds), failures(after))
	}
	return table.dropEmptyColumns()
}
