package doc

import (
	"slices"

	"lull/analyze"
	"lull/internal/text/units"
)

// maxStalls are shown unless all is asked for.
const maxStalls = 3

// LatencyFigures are the figures of a latency, in the order shown.
var LatencyFigures = []struct {
	Name string
	Of   func(*analyze.Latency) float64
}{
	{"median", func(l *analyze.Latency) float64 { return l.Median }},
	{"p99", func(l *analyze.Latency) float64 { return l.P99 }},
	{"longest", func(l *analyze.Latency) float64 { return l.Longest }},
}

// Latencies has a row for each kind of operation, with an entry for each side, which is nil where the side has none.
func Latencies(sides ...*analyze.Report) (kinds []string, rows [][]*analyze.Latency) {
	for n, side := range sides {
		for i, latency := range side.Latencies {
			at := slices.Index(kinds, latency.Of)
			if at < 0 {
				at, kinds, rows = len(kinds), append(kinds, latency.Of), append(rows, make([]*analyze.Latency, len(sides)))
			}
			rows[at][n] = &side.Latencies[i]
		}
	}
	return kinds, rows
}

// takesTime is false for calls as few and fast as those with which any program starts.
func takesTime(row []*analyze.Latency, sides []*analyze.Report) bool {
	for i, latency := range row {
		if latency != nil && max(latency.Count*latency.P99, latency.Longest) >= minShare*sides[i].WallSeconds {
			return true
		}
	}
	return false
}

func measuredLatencyTable(sides ...*analyze.Report) *Table {
	table := newTable("latency")
	for _, figure := range LatencyFigures {
		table.Columns = append(table.Columns, Column{Heading: figure.Name})
	}
	kinds, rows := Latencies(sides...)
	for n, row := range rows {
		if kinds[n] != "request" && !takesTime(row, sides) {
			continue
		}
		cells := []string{kinds[n]}
		for _, figure := range LatencyFigures {
			cell := ""
			for i, latency := range row {
				if i > 0 {
					cell += " -> "
				}
				if latency == nil {
					cell += "none"
				} else {
					cell += units.Seconds(figure.Of(latency))
				}
			}
			cells = append(cells, cell)
		}
		table.add(cells...)
	}
	return table
}

// Requests tells of the slowest and the typical requests, where they were asked for, and of stalls. Two sides are a diff's.
func Requests(detail Detail, sides ...*analyze.Report) []Section {
	slowest, typical, stalls := Section{Label: "Slowest"}, Section{Label: "Typical"}, Section{Label: "Stalls"}
	for n, side := range sides {
		name := ""
		if len(sides) > 1 {
			name = []string{"base: ", "new: "}[n]
		}
		requests := side.Requests
		if requests == nil {
			continue
		}
		if requests.Slowest != nil {
			slowest.Items = append(slowest.Items, class(name, requests.Slowest)...)
			typical.Items = append(typical.Items, class(name, requests.Typical)...)
		}
		for i, stall := range requests.Stalls {
			if i < maxStalls/len(sides) || detail.All {
				stalls.Items = append(stalls.Items, name+stall.Describe())
			}
		}
	}
	return filled([]Section{slowest, typical, stalls})
}

func class(name string, c *analyze.RequestClass) []string {
	lines := []string{name + c.Heading}
	for i, root := range c.Roots {
		if i == 0 || i < maxRoots && root.Share >= 2*minRoot {
			lines = append(lines, units.Percent(root.Share)+" "+root.Text)
		}
	}
	return lines
}
