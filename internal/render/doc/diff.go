package doc

import (
	"math"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

// OfDiff writes up a comparison. Of detail, Threads does not apply.
func OfDiff(diff *analyze.Diff, detail Detail) *Document {
	d := leadWithRoots(diff.Summary, diff.Headline, "", ChangeRoots(diff), diff.Tier, detail)
	d.addReasons(Reasons(diff.Findings, diff.Checks, diff.Changes, detail), causeTable(diff, detail))
	d.addSections(Requests(detail, diff.Base, diff.New)...)
	d.addTable(measuredLatencyTable(diff.Base, diff.New))
	d.addTable(FunctionDiffTable(diff, detail))
	objects, matter := DiffObjects(diff)
	d.addObjects(objects, matter, detail)
	d.addTable(diffProcesses(diff, detail))
	d.addSystemCalls(detail, diff.Base, diff.New)
	d.addDevices(DiffDevices(diff), detail, diff.Base, diff.New)
	d.addTable(phaseDiffTable(diff.Phases))
	d.addSections(AboutDiff(diff)...)
	return d
}

// AboutDiff says what was compared, and how well.
func AboutDiff(diff *analyze.Diff) []Section {
	notes := slices.Clone(diff.Notes)
	if slices.ContainsFunc(diff.Causes, func(c analyze.CauseDiff) bool { return c.UpperBound }) {
		notes = append(notes, "≤ marks an upper bound: the base profile was cut short above that row.")
	}
	var spread []string
	if diff.Interval != nil {
		spread = []string{"throughput " + ChangeRange(diff.Interval) + ", with 95% confidence"}
	}
	return filled([]Section{
		{Label: Note, Items: notes},
		{Label: "Phase", Items: appendText(nil, diff.Name)},
		{Label: Range, Items: spread},
		{Label: "Work", Items: bothSides(diff.Base.DescribeWork(), diff.New.DescribeWork())},
		{Label: "Tier", Items: bothSides(diff.Base.DescribeTier(), diff.New.DescribeTier())},
	})
}

func bothSides(base, next string) []string {
	if base == next {
		return []string{base}
	}
	return []string{"base: " + base, "new:  " + next}
}

// SumCauses totals rows of a diff. Intervals do not add, so the total has none.
func SumCauses(rows []analyze.CauseDiff) (total analyze.CauseDiff) {
	for _, row := range rows {
		total.BaseCost += row.BaseCost
		total.NewCost += row.NewCost
		total.Share += row.Share
		total.LostThroughput += row.LostThroughput
	}
	return total
}

// FoldCauses parts a diff's causes into those that deserve a row and the rest.
func FoldCauses(diff *analyze.Diff, detail Detail) (shown, folded []analyze.CauseDiff) {
	return fold(diff.Causes, detail, func(row analyze.CauseDiff) float64 { return weight(diff, row) })
}

// weight is a row's part in the change, or in the cost if nothing changed.
func weight(diff *analyze.Diff, row analyze.CauseDiff) float64 {
	if diff.HasShares {
		return math.Abs(row.Share)
	}
	total := SumCauses(diff.Causes)
	return max(row.BaseCost, row.NewCost) / max(total.BaseCost, total.NewCost)
}

// SharesFit reports whether the causes' shares read as parts of a whole. Where some improved much, the others' run far past 100%.
func SharesFit(diff *analyze.Diff) bool {
	const most = 1.05
	return diff.HasShares && !slices.ContainsFunc(diff.Causes, func(c analyze.CauseDiff) bool { return c.Share > most })
}

func causeTable(diff *analyze.Diff, detail Detail) *Table {
	total, workUnit := SumCauses(diff.Causes), diff.New.Work.Unit
	cost := DiffScale(diff)
	rate := RateScale(math.Abs(total.LostThroughput), workUnit)
	verb, sign := "lost ", 1.0
	if diff.ThroughputChange > 0 {
		verb, sign = "won ", -1
	}
	longest := 1.0
	for _, row := range diff.Causes {
		longest = max(longest, math.Abs(row.Share))
	}
	table := newTable("cause", "base "+cost.Unit, "new "+cost.Unit, "change", verb+rate.Unit, "share")
	hasIntervals := slices.ContainsFunc(diff.Causes, func(c analyze.CauseDiff) bool { return c.Interval != nil })
	row := func(name string, c analyze.CauseDiff) Row {
		cells := []string{name, cost.Format(c.BaseCost), cost.Format(c.NewCost), "", "", ""}
		bound := ""
		if c.UpperBound {
			bound = "≤"
		}
		switch {
		case c.Interval != nil:
			cells[3] = signed(cost.Format(c.Interval.Low)) + ".." + signed(cost.Format(c.Interval.High))
		case !SharesFit(diff) || hasIntervals || workUnit == "runs":
			cells[3] = bound + signed(cost.Format(c.NewCost-c.BaseCost))
		}
		if !diff.HasShares {
			return Row{Cells: cells}
		}
		// Runs a second mean little to a reader; the change in seconds stands in for them.
		if workUnit != "runs" && !diff.ByLatency && SharesFit(diff) {
			cells[4] = rate.Format(sign * c.LostThroughput)
		}
		if SharesFit(diff) {
			cells[5] = Bound(diff, c) + units.Percent(c.Share)
		}
		return Row{Cells: cells, Cause: c.Cause, Bar: c.Share / longest}
	}
	shown, folded := FoldCauses(diff, detail)
	for _, c := range shown {
		table.Rows = append(table.Rows, row(string(c.Cause), c))
	}
	if len(folded) > 0 {
		table.Rows = append(table.Rows, row("other", SumCauses(folded)))
	}
	for _, group := range groups(diff.Causes, func(c analyze.CauseDiff) cause.Cause { return c.Cause }) {
		if total := SumCauses(group); weight(diff, total) >= minShare {
			table.Rows = append(table.Rows, Row{Cells: row("all "+group[0].Cause.Group(), total).Cells, Total: true})
		}
	}
	return table.dropEmptyColumns()
}

// Bound returns the sign that goes before a share which is only a bound.
func Bound(diff *analyze.Diff, row analyze.CauseDiff) string {
	switch {
	case !row.UpperBound:
		return ""
	case diff.ThroughputChange > 0:
		return "≥" // of a gain, a smaller growth is a larger share
	}
	return "≤"
}

// Verdict sums a diff up in a few words, and returns the top cause if there was a clear change.
func Verdict(diff *analyze.Diff) (string, cause.Cause) {
	if changed := diff.Verdict == analyze.Slower || diff.Verdict == analyze.Faster; !changed || !diff.HasShares || len(diff.Causes) == 0 {
		return diff.Verdict, ""
	}
	top := diff.Causes[0].Cause
	return diff.Verdict + ": " + string(top), top
}

func phaseDiffTable(phases []*analyze.Diff) *Table {
	table := newTable("phase", "base", "new", "change")
	table.Columns = append(table.Columns, Column{"verdict", true})
	for _, phase := range phases {
		verdict, _ := Verdict(phase)
		if phase.Tier == recording.TierImported {
			verdict = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(verdict, ".unknown"), ": unknown"), ".other")
		}
		table.add(phase.Name, speed(phase.Base), speed(phase.New), Change(phase.ThroughputChange), verdict)
	}
	return table
}

// speed is a throughput, or the time of a pasted job that has no work to count.
func speed(report *analyze.Report) string {
	if report.Tier == recording.TierImported && report.Work.Source == "run" {
		return units.Seconds(report.WallSeconds)
	}
	return units.Rate(report.Throughput, report.Work.Unit)
}
