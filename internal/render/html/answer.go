package html

import (
	"math"
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// minLedgerShare is the share of the wall time under which causes are folded into one row.
const minLedgerShare = 0.01

func causeRow(c cause.Cause) row {
	if c == "" {
		return row{Label: "other", Hint: "all the smaller causes"}
	}
	return row{Label: string(c), Hint: c.Meaning(), Cause: c}
}

func ledgerChart(report side) *chart {
	c := &chart{Title: "Where " + report.whole() + " went", Whole: stacked(report.Ledger, 1), ValueHeading: "time", NoteHeading: "share"}
	add := func(entry analyze.Entry) {
		r := causeRow(entry.Cause)
		r.Value, r.Note, r.Spans = units.Seconds(entry.Seconds*report.open()), units.Percent(entry.Share), bar(entry.Share, entry.Cause)
		r.Strong = len(c.Rows) == 0
		c.Rows = append(c.Rows, r)
	}
	var rest analyze.Entry
	for _, entry := range report.Ledger {
		if entry.Share >= minLedgerShare {
			add(entry)
		} else {
			rest.Seconds, rest.Share = rest.Seconds+entry.Seconds, rest.Share+entry.Share
		}
	}
	if rest.Seconds > 0 {
		add(rest)
	}
	return c.fit(0)
}

// stacked lays a ledger out as one bar of the given length, family by family.
func stacked(ledger []analyze.Entry, length float64) (spans []span) {
	at := 0.0
	for _, c := range cause.All() {
		if i := slices.IndexFunc(ledger, func(entry analyze.Entry) bool { return entry.Cause == c }); i >= 0 {
			end := at + ledger[i].Share*length
			spans = append(spans, span{at, end, c, solid, string(c) + " " + units.Percent(ledger[i].Share)})
			at = end
		}
	}
	return spans
}

func changeChart(diff *analyze.Diff) *chart {
	causes, folded := doc.FoldCauses(diff, doc.Detail{})
	if len(folded) > 0 {
		causes = append(slices.Clip(causes), doc.SumCauses(folded))
	}
	if !diff.HasShares {
		return costChart(diff, causes)
	}
	return waterfall(diff, causes)
}

// waterfall steps from the base's throughput or latency to the new one, a cause at a time.
func waterfall(diff *analyze.Diff, causes []analyze.CauseDiff) *chart {
	c := &chart{Title: "Where the throughput went", NoteHeading: "of the loss"}
	if diff.ThroughputChange > 0 {
		c.Title, c.NoteHeading = "Where the gain came from", "of the gain"
	}
	from, to := diff.Base.Throughput, diff.New.Throughput
	format := func(value float64) string { return units.Rate(value, diff.New.Work.Unit) }
	// Runs a second mean little to a reader, so the steps are then of time.
	if diff.New.Work.Unit == "runs" {
		c.Title, from, to, format = "How the time of a run changed", diff.Base.WallSeconds, diff.New.WallSeconds, units.Seconds
	}
	if diff.ByLatency {
		c.Title, from, to, format = "How the mean latency changed", diff.Base.Requests.Mean, diff.New.Requests.Mean, units.Seconds
		c.NoteHeading = "share"
	}
	end := func(name string, value float64) row {
		return row{Label: name, Value: format(value), Spans: bar(value, ""), Strong: true}
	}
	c.Rows = append(c.Rows, end("base", from))
	level := from
	for i, step := range causes {
		r, change := causeRow(step.Cause), step.Share*(to-from)
		r.Value, r.Note, r.Strong = "+"+format(change), units.Percent(step.Share), i == 0
		if change < 0 {
			r.Value = "−" + format(math.Abs(change))
		}
		if bounds := step.Interval; bounds != nil && bounds.Low < 0 && bounds.High > 0 {
			r.Hint += "; may be noise"
		}
		if r.Note = doc.Bound(diff, step) + r.Note; !doc.SharesFit(diff) {
			r.Note, c.NoteHeading = "", ""
		}
		r.Spans = []span{{From: level, To: level + change, Cause: step.Cause, Kind: solid}}
		if step.Share < 0 {
			r.Spans[0].Kind, c.Caption = hollow, "A hollow step went the other way."
		}
		level += change
		c.Rows = append(c.Rows, r)
	}
	c.Rows = append(c.Rows, end("new", to))
	return c.fit(0)
}

// costChart sets the two sides' costs side by side, where the totals are too close for shares.
func costChart(diff *analyze.Diff, causes []analyze.CauseDiff) *chart {
	scale := doc.DiffScale(diff)
	c := &chart{Title: "What the work cost, in " + scale.Unit, Caption: pairCaption, ValueHeading: "base", NoteHeading: "new"}
	for _, cost := range causes {
		r := causeRow(cost.Cause)
		r.Value, r.Note, r.Spans = scale.Format(cost.BaseCost), scale.Format(cost.NewCost), pair(cost.BaseCost, cost.NewCost, cost.Cause)
		c.Rows = append(c.Rows, r)
	}
	return c.fit(0)
}

const pairCaption = "In each pair, the pale upper bar is the base."
