package doc

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/text/units"
)

const (
	// A short table has up to briefFunctions rows of at least minFunction, and a long one up to maxFunctions of any size.
	briefFunctions = 4
	minFunction    = 0.05
	maxFunctions   = 25
)

// ShownFunctions parts a list into the rows of a table and the rest. It shows none if no function has a name.
// Flat asks for the long table, and All for every row.
func ShownFunctions(all []analyze.Function, detail Detail) (shown, rest []analyze.Function) {
	most, floor := briefFunctions, minFunction
	switch {
	case detail.All:
		return all, nil
	case detail.Flat:
		most, floor = maxFunctions, 0
	}
	weights := make([]float64, len(all))
	for i, f := range all {
		if f.Name != analyze.OtherFunctions {
			weights[i] = math.Abs(f.Share)
		}
	}
	if len(all) > most {
		floor = max(floor, slices.Sorted(slices.Values(weights))[len(all)-most])
	}
	for i, f := range all {
		if weights[i] >= floor && len(shown) < most {
			shown = append(shown, f)
		} else {
			rest = append(rest, f)
		}
	}
	// A short table of causes alone would repeat the ledger.
	if !detail.Flat && !slices.ContainsFunc(shown, func(f analyze.Function) bool { return !strings.HasPrefix(f.Name, "<") }) {
		return nil, nil
	}
	return shown, rest
}

// functionRows is ShownFunctions, with a last row that sums the rest of a long table.
func functionRows(all []analyze.Function, detail Detail) []analyze.Function {
	shown, rest := ShownFunctions(all, detail)
	if !detail.Flat || len(rest) == 0 {
		return shown
	}
	sum := analyze.Function{Name: fmt.Sprintf("%d more", len(rest))}
	for _, f := range rest {
		if f.Name == analyze.OtherFunctions {
			sum.Name = fmt.Sprintf("over %d more", len(rest)-1)
		}
		sum.Share, sum.Seconds, sum.BaseCost, sum.NewCost = sum.Share+f.Share, sum.Seconds+f.Seconds, sum.BaseCost+f.BaseCost, sum.NewCost+f.NewCost
	}
	return append(shown, sum)
}

// FunctionTable lists a run's functions by their own time, as gprof does.
func FunctionTable(report *analyze.Report, detail Detail) *Table {
	scale := timeScale(report.WallSeconds)
	table := newTable("function", "self, "+scale.Unit, "share", "calls")
	table.Columns = append(table.Columns, Column{"state", true}, Column{"through", true})
	for _, f := range functionRows(report.Functions, detail) {
		calls := ""
		if f.Calls > 0 {
			calls = units.Number(f.Calls)
		}
		table.add(f.Name, scale.Format(f.Seconds), units.Percent(f.Share), calls, f.Cause.Group(), f.Caller)
	}
	return table.dropEmptyColumns()
}

// FunctionDiffTable lays the two sides' functions side by side, at equal work. The short one is only of a clear change.
func FunctionDiffTable(diff *analyze.Diff, detail Detail) *Table {
	cost := DiffScale(diff)
	table := newTable("function", "base "+cost.Unit, "new "+cost.Unit, "share")
	table.Columns = append(table.Columns, Column{"state", true}, Column{"through", true})
	if !detail.Flat && !detail.All && len(ChangeRoots(diff)) == 0 {
		return table
	}
	for _, f := range functionRows(diff.Functions, detail) {
		share := ""
		if SharesFit(diff) {
			share = FunctionShare(f)
		}
		table.add(f.Name, cost.Format(f.BaseCost), cost.Format(f.NewCost), share, f.Cause.Group(), f.Caller)
		if f.BaseName != "" {
			table.add("  was "+f.BaseName, "", "", "", "", "")
		}
	}
	return table.dropEmptyColumns()
}

// FunctionShare writes a function's share, after a sign if that is only a bound.
func FunctionShare(f analyze.Function) string {
	switch {
	case !f.UpperBound:
		return units.Percent(f.Share)
	case f.Share < 0:
		return "≥" + units.Percent(f.Share)
	}
	return "≤" + units.Percent(f.Share)
}
