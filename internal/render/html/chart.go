package html

import (
	"slices"

	"lull/analyze/cause"
)

// A chart is rows of bars on one scale. Every static picture of the page is one.
type chart struct {
	Title, Caption string
	// ValueHeading and NoteHeading stand above the two columns of figures.
	ValueHeading, NoteHeading string
	// Wordy charts need more room for their labels.
	Wordy bool
	// Whole is drawn as one bar above the rows.
	Whole []span
	Rows  []row
}

// A row has a label, a picture and up to two figures.
type row struct {
	Label, Hint string
	Value, Note string
	// Cause marks the label with its colour.
	Cause cause.Cause
	// View makes the row a button that shows the view with this index.
	View   string
	Strong bool
	Spans  []span
	Dots   []float64
}

// A span is a bar. Its ends are in the chart's own unit until fit makes them ratios.
type span struct {
	From, To float64
	Cause    cause.Cause
	Kind     spanKind
	Title    string
}

// A spanKind is a CSS class.
type spanKind string

const (
	solid spanKind = "solid"
	// hollow is a step against the direction of the whole change.
	hollow spanKind = "hollow"
	// upper and lower are the base and new halves of a pair.
	upper spanKind = "upper"
	lower spanKind = "lower"
	// lost is what a step of a ladder lacks of the one before.
	lost    spanKind = "lost"
	whisker spanKind = "whisker"
)

func (s span) Left() float64  { return min(s.From, s.To) }
func (s span) Width() float64 { return max(s.From, s.To) - s.Left() }

func bar(length float64, c cause.Cause) []span { return []span{{To: length, Cause: c, Kind: solid}} }

func pair(base, next float64, c cause.Cause) []span {
	return []span{{To: base, Cause: c, Kind: upper}, {To: next, Cause: c, Kind: lower}}
}

func (c *chart) HasValues() bool {
	return slices.ContainsFunc(c.Rows, func(r row) bool { return r.Value != "" })
}

// fit scales the rows so that everything in them, 0 and atLeast lie between 0 and 1.
func (c *chart) fit(atLeast float64) *chart {
	low, high := 0.0, atLeast
	c.eachPosition(func(at *float64) { low, high = min(low, *at), max(high, *at) })
	if high > low {
		c.eachPosition(func(at *float64) { *at = (*at - low) / (high - low) })
	}
	return c
}

func (c *chart) eachPosition(visit func(*float64)) {
	for _, r := range c.Rows {
		for i := range r.Spans {
			visit(&r.Spans[i].From)
			visit(&r.Spans[i].To)
		}
		for i := range r.Dots {
			visit(&r.Dots[i])
		}
	}
}
