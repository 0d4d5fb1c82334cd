package html

import (
	"lull/analyze"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// addRequests adds the stalls, the slowest requests and a chart of latencies. Each kind has a scale of its own.
func (v *view) addRequests(sides ...side) {
	var reports []*analyze.Report
	for _, s := range sides {
		reports = append(reports, s.Report)
	}
	v.Checks = append(doc.Requests(doc.Detail{All: true}, reports...), v.Checks...)
	whole := newCompareChart("Latency", sides)
	whole.Caption = "The time of one operation, as Lull measured it."
	kinds, rows := doc.Latencies(reports...)
	for n, latencies := range rows {
		var kind chart
		for _, figure := range doc.LatencyFigures {
			values := make([]float64, len(latencies))
			for i, latency := range latencies {
				if latency != nil {
					values[i] = figure.Of(latency)
				}
			}
			kind.Rows = append(kind.Rows, compareRow(kinds[n]+", "+figure.Name, values, func(seconds float64) string {
				if seconds == 0 {
					return "–"
				}
				return units.Seconds(seconds)
			}))
		}
		whole.Rows = append(whole.Rows, kind.fit(0).Rows...)
	}
	if len(whole.Rows) > 0 {
		v.Evidence = append(v.Evidence, whole)
	}
}
