package doc

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/units"
)

// A By is a kind of thing by which a long table splits the time.
type By string

// The long tables.
const (
	ByFile     By = "file"
	BySocket   By = "socket"
	ByLock     By = "lock"
	ByDevice   By = "device"
	ByProcess  By = "process"
	ByFunction By = "function"
	ByCall     By = "call"
)

// Add asks for one more long table.
func (d *Detail) Add(by By) error {
	switch by {
	case ByDevice:
		d.Devices = true
	case ByFunction:
		d.Flat = true
	case ByFile, BySocket, ByLock, ByProcess, ByCall:
		d.By = append(d.By, by)
	default:
		return fmt.Errorf("there is no table by %q: choose file, socket, lock, device, process, function or call", by)
	}
	return nil
}

// processTime is the time at the end of whose path one process is, for a unit of work on each side.
type processTime struct {
	costs  [2]float64
	causes map[cause.Cause]float64
}

func byProcess(reports ...*analyze.Report) map[string]*processTime {
	all := map[string]*processTime{}
	for side, report := range reports {
		for _, stack := range report.Profile {
			name, why := cmp.Or(stack.Process, "unknown"), stack.Cause
			if stack.End != nil {
				name, why = stack.End.Chain[len(stack.End.Chain)-1], stack.End.Cause
			}
			if all[name] == nil {
				all[name] = &processTime{causes: map[cause.Cause]float64{}}
			}
			all[name].costs[side] += stack.Seconds / report.Work.Amount
			all[name].causes[why] += stack.Seconds / report.Work.Amount
		}
	}
	return all
}

// processTable lists the processes with the largest time, or change in it, first.
func processTable(headings []string, cells func(costs [2]float64) []string, reports ...*analyze.Report) *Table {
	all := byProcess(reports...)
	size := func(name string) float64 { return math.Abs(all[name].costs[1] - all[name].costs[0]) }
	table := newTable("process", headings...)
	table.Columns = append(table.Columns, Column{"mostly", true})
	for _, name := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b)) }) {
		causes := all[name].causes
		top := slices.MaxFunc(slices.Sorted(maps.Keys(causes)), func(a, b cause.Cause) int { return cmp.Compare(causes[a], causes[b]) })
		table.add(slices.Concat([]string{name}, cells(all[name].costs), []string{string(top)})...)
	}
	return table
}

func reportProcesses(report *analyze.Report, detail Detail) *Table {
	if !slices.Contains(detail.By, ByProcess) {
		return &Table{}
	}
	return processTable([]string{"time", "share"}, func(costs [2]float64) []string {
		seconds := costs[0] * report.Work.Amount
		return []string{units.Seconds(seconds), units.Percent(seconds / report.WallSeconds)}
	}, report)
}

func diffProcesses(diff *analyze.Diff, detail Detail) *Table {
	if !slices.Contains(detail.By, ByProcess) {
		return &Table{}
	}
	cost := DiffScale(diff)
	return processTable([]string{"base " + cost.Unit, "new " + cost.Unit, "change"}, func(costs [2]float64) []string {
		return []string{cost.Format(costs[0]), cost.Format(costs[1]), signed(cost.Format(costs[1] - costs[0]))}
	}, diff.Base, diff.New)
}
