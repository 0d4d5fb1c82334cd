package doc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/plain"
	"lull/internal/text/units"
)

const (
	// A table of causes folds those past maxRows or under minShare into one row.
	maxRows  = 7
	minShare = 0.02
	// maxSubject keeps a long command line to two lines.
	maxSubject = 140
	// maxLabel leaves room for a test's name after its system's.
	maxLabel = 20
)

// OfReport writes up one recording.
func OfReport(report *analyze.Report, detail Detail) *Document {
	d := leadWithRoots(report.Summary, report.Headline, report.BestCase, report.Roots, report.Tier, detail)
	compared := cmp.Or(report.Comparison, &analyze.Diff{}).Phases
	var ledger *Table
	if d.addTable(phaseDiffTable(compared)); compared == nil {
		ledger = ledgerTable(report, detail)
	}
	d.addReasons(Reasons(report.Findings, report.Checks, nil, detail), ledger)
	d.addSections(Requests(detail, report)...)
	d.addTable(measuredLatencyTable(report))
	d.addTable(phaseTable(slices.DeleteFunc(slices.Clone(report.Phases), func(phase *analyze.Report) bool {
		return slices.ContainsFunc(compared, func(c *analyze.Diff) bool {
			return strings.HasSuffix(phase.Name, c.Name) && (phase.Throughput == c.Base.Throughput || phase.Throughput == c.New.Throughput)
		})
	})))
	d.addSections(Evidence(report)...)
	objects, matter := ReportObjects(report)
	d.addObjects(objects, matter, detail)
	d.addTable(reportProcesses(report, detail))
	d.addSystemCalls(detail, report)
	d.addDevices(ReportDevices(report), detail, report)
	d.addTable(overlapTable(report.Overlap))
	d.addTable(FunctionTable(report, detail))
	if detail.Threads || detail.All {
		d.addTable(threadTable(report.Threads))
		d.addTable(chainTable(report.Chain))
		if len(report.Threads) == 0 {
			d.addSections(Section{Label: "Threads", Items: []string{"The input does not show threads."}})
		}
	}
	d.addSections(AboutReport(report, detail)...)
	return d
}

// AboutReport says what was measured, and how well.
func AboutReport(report *analyze.Report, detail Detail) []Section {
	subject := report.Subject
	if !detail.All {
		subject = plain.Shorten(subject, maxSubject)
	}
	return filled([]Section{
		{Label: Note, Items: report.Notes},
		{Label: "Subject", Items: appendText(nil, subject)},
		{Label: "Phase", Items: appendText(nil, report.Name)},
		{Label: "Work", Items: []string{report.DescribeWork()}},
		{Label: "Tier", Items: []string{report.DescribeTier()}},
	})
}

func ledgerTable(report *analyze.Report, detail Detail) *Table {
	seconds, cost := timeScale(report.WallSeconds), Scale{}
	counted := report.Work.Source != "run" && report.Work.Amount > 0
	// Requests overlap, so one takes its latency and not its part of the wall time.
	each := report.WallSeconds / report.Work.Amount
	if report.Requests != nil && report.Work.Amount == report.Requests.Count {
		each = report.Requests.Mean
	}
	if counted {
		cost = CostScale(each, report.Work.Unit)
	}
	table := newTable("cause", "time, "+seconds.Unit, cost.Unit, "share")
	row := func(name string, entry analyze.Entry) Row {
		cells := []string{name, seconds.Format(entry.Seconds), "", units.Percent(entry.Share)}
		if counted {
			cells[2] = cost.Format(each * entry.Seconds / report.WallSeconds)
		}
		return Row{Cells: cells, Cause: entry.Cause, Bar: entry.Share}
	}
	sum := func(entries []analyze.Entry) (total analyze.Entry) {
		for _, entry := range entries {
			total.Seconds += entry.Seconds
			total.Share += entry.Share
		}
		return total
	}
	shown, folded := fold(report.Ledger, detail, func(entry analyze.Entry) float64 { return entry.Share })
	for _, entry := range shown {
		table.Rows = append(table.Rows, row(string(entry.Cause), entry))
	}
	if len(folded) > 0 {
		table.Rows = append(table.Rows, row("other", sum(folded)))
	}
	for _, group := range groups(report.Ledger, func(entry analyze.Entry) cause.Cause { return entry.Cause }) {
		if total := sum(group); total.Share >= minShare {
			table.Rows = append(table.Rows, Row{Cells: row("all "+group[0].Cause.Group(), total).Cells, Total: true})
		}
	}
	return table.dropEmptyColumns()
}

// fold parts rows into those that deserve a line and the rest, keeping their order.
func fold[T any](rows []T, detail Detail, weight func(T) float64) (shown, folded []T) {
	floor := minShare
	if len(rows) > maxRows {
		weights := make([]float64, len(rows))
		for i, row := range rows {
			weights[i] = weight(row)
		}
		slices.Sort(weights)
		floor = max(floor, weights[len(rows)-maxRows])
	}
	for _, row := range rows {
		if weight(row) >= floor {
			shown = append(shown, row)
		} else {
			folded = append(folded, row)
		}
	}
	switch {
	case !detail.All && !slices.ContainsFunc(folded, func(row T) bool { return weight(row) != 0 }):
		return shown, nil
	case detail.All || len(folded) == 1:
		return rows, nil
	}
	return shown, folded
}

// groups parts rows into cpu, ready and idle, or returns nothing if their totals would say nothing new.
func groups[T any](rows []T, causeOf func(T) cause.Cause) [][]T {
	var parts [][]T
	sums := false
	for _, name := range []string{cause.GroupCPU, cause.GroupReady, cause.GroupIdle} {
		part := slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return causeOf(row).Group() != name })
		if len(part) > 0 {
			parts, sums = append(parts, part), sums || len(part) > 1
		}
	}
	if !sums || len(parts) < 2 {
		return nil
	}
	return parts
}

func phaseTable(phases []*analyze.Report) *Table {
	table := newTable("phase", "throughput", "time", "p99")
	table.Columns = append(table.Columns, Column{"mostly", true})
	for _, phase := range phases {
		tail := ""
		for _, point := range phase.Latency {
			if point.Percent == 99 {
				tail = units.Seconds(point.Seconds)
			}
		}
		name, rate, took := phase.Name, speed(phase), units.Seconds(phase.WallSeconds)
		if label, test, found := strings.Cut(name, ": "); found && !strings.Contains(label, "(") {
			name = plain.Shorten(label, maxLabel) + ": " + test
		}
		table.add(name, strings.TrimSuffix(rate, took), took, tail, leaders(phase.Ledger, 1))
	}
	return table.dropEmptyColumns()
}

// leaders names the first causes of a ledger, with their shares.
func leaders(ledger []analyze.Entry, count int) string {
	var parts []string
	for i, entry := range ledger[:min(count, len(ledger))] {
		if i == 0 || entry.Share >= minShare {
			parts = append(parts, fmt.Sprintf("%s %s", entry.Cause, units.Percent(entry.Share)))
		}
	}
	return strings.Join(parts, ", ")
}
