package doc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

const maxFunctions = 25

type flatRow struct {
	name           string
	seconds, calls float64
	causes         map[cause.Cause]float64
}

// flatName is the row that a stack's time goes to. The leaf of every wait is
// the scheduler, so waits get a row for their state, unless calls were counted.
func flatName(stack analyze.StackTime) string {
	group := stack.Cause.Group()
	switch {
	case stack.Calls == 0 && (group == cause.GroupIdle || group == cause.GroupReady):
		return "<" + group + ">"
	case len(stack.Frames) == 0:
		return "<" + string(stack.Cause) + ">"
	case stack.Frames[0].Function == recording.UnknownFunction && stack.Process != "":
		return recording.UnknownFunction + " in " + stack.Process
	}
	return stack.Frames[0].Function
}

func flatRows(profile []analyze.StackTime) []*flatRow {
	rows := map[string]*flatRow{}
	for _, stack := range profile {
		name := flatName(stack)
		if rows[name] == nil {
			rows[name] = &flatRow{name: name, causes: map[cause.Cause]float64{}}
		}
		rows[name].seconds += stack.Seconds
		rows[name].calls += stack.Calls
		rows[name].causes[stack.Cause] += stack.Seconds
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b *flatRow) int {
		return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.name, b.name))
	})
}

func (r *flatRow) mainCause() cause.Cause {
	return slices.MaxFunc(slices.Sorted(maps.Keys(r.causes)), func(a, b cause.Cause) int {
		return cmp.Compare(r.causes[a], r.causes[b])
	})
}

// flatTable lists functions by their own time, as gprof does.
func flatTable(report *analyze.Report, detail Detail) *Table {
	scale := timeScale(report.WallSeconds)
	table := &Table{Columns: []Column{
		{"share", false}, {"sum, " + scale.Unit, false}, {"self, " + scale.Unit, false}, {"calls", false},
		{"mostly", true}, {"function", true},
	}}
	if report.WallSeconds <= 0 {
		return table
	}
	rows, sum := flatRows(report.Profile), 0.0
	for i, row := range rows {
		if i == maxFunctions && !detail.All {
			rest := report.WallSeconds - sum
			table.add(units.Percent(rest/report.WallSeconds), scale.Format(report.WallSeconds), scale.Format(rest), "", "", fmt.Sprintf("%d more", len(rows)-i))
			break
		}
		sum += row.seconds
		calls := ""
		if row.calls > 0 {
			calls = units.Number(row.calls)
		}
		table.add(units.Percent(row.seconds/report.WallSeconds), scale.Format(sum), scale.Format(row.seconds), calls, string(row.mainCause()), row.name)
	}
	return table.dropEmptyColumns()
}
