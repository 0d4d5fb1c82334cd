package html

import (
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// chartedObjects are drawn. The rest are listed under the details.
const chartedObjects = 10

// addObjects draws the time of the first objects, and lists every one's calls and facts.
func (v *view) addObjects(objects []doc.ObjectRow) {
	c := &chart{Title: "Files, sockets and locks", NoteHeading: "time", Wordy: true, Caption: "The time in calls on each or in waits for it, summed over threads."}
	var listed []string
	estimated := false
	for _, object := range objects {
		listed, estimated = append(listed, objectLine(object)), estimated || object.Last().Estimated
		if len(c.Rows) < chartedObjects {
			c.Rows = append(c.Rows, objectRow(object))
		}
		if len(object) > 1 {
			c.ValueHeading, c.NoteHeading = "base", "new"
		}
	}
	if estimated {
		listed = append(listed, doc.EstimatedCalls)
	}
	if len(objects) > 0 {
		v.Evidence, v.Objects = append(v.Evidence, c.fit(0)), listed
	}
}

// objectLine gives an object's name, facts and calls.
func objectLine(object doc.ObjectRow) string {
	parts := []string{object.Last().Name, object.Facts(), object.Last().Mount}
	for _, call := range object.CallNames() {
		var figures []string
		for _, heading := range []string{"calls", "bytes", "time", "median", "p99", "longest"} {
			if figure := object.CallFigure(call, heading); figure != "" {
				figures = append(figures, heading+" "+strings.ReplaceAll(figure, "->", "→"))
			}
		}
		parts = append(parts, call+": "+strings.Join(figures, ", "))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func objectRow(sides []*analyze.Object) row {
	seconds := make([]float64, len(sides))
	for i, object := range sides {
		if object != nil {
			seconds[i] = object.Seconds
		}
	}
	r := compareRow(doc.ObjectRow(sides).ShortName(), seconds, units.Seconds)
	r.Hint = doc.ObjectRow(sides).Facts()
	return r
}
