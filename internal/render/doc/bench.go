package doc

import (
	"fmt"
	"slices"

	"lull/analyze"
	"lull/internal/text/units"
)

// OfBench writes up a run of the built-in workload, where only the phases count.
func OfBench(report *analyze.Report, detail Detail) *Document {
	if len(report.Phases) == 1 {
		phase := *report.Phases[0]
		phase.Notes = appendAllNew(phase.Notes, report.Notes)
		return OfReport(&phase, detail)
	}
	d := &Document{Summary: []string{fmt.Sprintf("%d phases were measured. lull report --phase NAME explains one in full.", len(report.Phases))}}
	d.addTable(benchTable(report.Phases))
	d.addTable(latencyTable(report.Phases))
	d.addSections(Reasons(phaseFindings(report.Phases, detail), nil, nil, detail)...)
	d.addSections(AboutPhases(report, detail)...)
	return d
}

// AboutPhases is AboutReport for a run whose work as a whole means nothing.
func AboutPhases(report *analyze.Report, detail Detail) []Section {
	return slices.DeleteFunc(AboutReport(report, detail), func(s Section) bool { return s.Label == "Work" })
}

func appendAllNew(items, more []string) []string {
	for _, item := range more {
		items = appendText(slices.Clip(items), item)
	}
	return items
}

func benchTable(phases []*analyze.Report) *Table {
	table := newTable("phase", "throughput", "time")
	table.Columns = append(table.Columns, Column{"mostly", true})
	for _, phase := range phases {
		table.add(phase.Name, units.Rate(phase.Throughput, phase.Work.Unit), units.Seconds(phase.WallSeconds), leaders(phase.Ledger, 2))
	}
	return table
}

func latencyTable(phases []*analyze.Report) *Table {
	table := newTable("latency")
	for _, point := range phases[0].Latency {
		table.Columns = append(table.Columns, Column{Heading: percentileName(point)})
	}
	for _, phase := range phases {
		cells := []string{phase.Name}
		for _, column := range table.Columns[1:] {
			cells = append(cells, "")
			for _, point := range phase.Latency {
				if percentileName(point) == column.Heading {
					cells[len(cells)-1] = units.Seconds(point.Seconds)
				}
			}
		}
		table.add(cells...)
	}
	return table
}

// distorting are the findings that say a figure is not the disk's own. The
// others mostly restate what the phase was told to do, such as small requests.
var distorting = []string{"limit", "neighbour", "unflushed", "write-cache", "served-from-cache", "cache-thrash", "profiler-overhead"}

// phaseFindings gives each kind of finding once, for the first phase that has it, unless All is set.
func phaseFindings(phases []*analyze.Report, detail Detail) (findings []analyze.Finding) {
	for _, phase := range phases {
		for _, finding := range phase.Findings {
			known := slices.ContainsFunc(findings, func(f analyze.Finding) bool { return f.ID == finding.ID })
			meant := finding.ID == "served-from-cache" && phase.Name == "reread"
			if detail.All || !known && !meant && slices.Contains(distorting, finding.ID) {
				finding.Text = phase.Name + ": " + finding.Text
				findings = append(findings, finding)
			}
		}
	}
	return findings
}
