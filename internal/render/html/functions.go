package html

import (
	"strings"

	"lull/analyze"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// minFunction is the share under which a function gets no row. The flame graph has them all.
const minFunction = 0.005

// addFunctions adds a row for each function that matters, unless the input names none.
func (v *view) addFunctions(c *chart, all []analyze.Function, fill func(analyze.Function, *row)) {
	shown, _ := doc.ShownFunctions(all, doc.Detail{Flat: true})
	named := false
	for _, f := range shown {
		if max(f.Share, -f.Share) < minFunction {
			continue
		}
		r := row{Label: f.Name, Cause: f.Cause}
		var hints []string
		if f.BaseName != "" {
			hints = append(hints, "was "+f.BaseName)
		}
		if f.Caller != "" {
			hints = append(hints, "through "+f.Caller)
		}
		r.Hint = strings.Join(hints, ", ")
		fill(f, &r)
		c.Rows, named = append(c.Rows, r), named || !strings.HasPrefix(f.Name, "<")
	}
	if c.Title, c.Wordy = "Functions", true; named {
		v.Evidence = append(v.Evidence, c.fit(0))
	}
}

func (v *view) addReportFunctions(report *analyze.Report) {
	c := &chart{Caption: "The function that ran, or that waited, at the end of the path.", ValueHeading: "time", NoteHeading: "share"}
	v.addFunctions(c, report.Functions, func(f analyze.Function, r *row) {
		r.Spans, r.Value, r.Note = bar(f.Share, f.Cause), units.Seconds(f.Seconds), units.Percent(f.Share)
	})
}

func (v *view) addDiffFunctions(diff *analyze.Diff) {
	cost := doc.DiffScale(diff)
	c := &chart{Caption: "The cost of each at equal work, in " + cost.Unit + ".", ValueHeading: "base", NoteHeading: "new"}
	v.addFunctions(c, diff.Functions, func(f analyze.Function, r *row) {
		r.Spans, r.Value, r.Note = pair(f.BaseCost, f.NewCost, f.Cause), cost.Format(f.BaseCost), cost.Format(f.NewCost)
	})
}
