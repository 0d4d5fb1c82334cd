package html

import (
	"lull/analyze"
	"lull/internal/render/doc"
	"lull/internal/text/units"
)

// phaseChart shows each phase's ledger. Phases may count unlike work, so the bars have one length.
func phaseChart(phases []*analyze.Report, viewOf func(string) string) *chart {
	c := &chart{Title: "Phases", Caption: "Choose a phase to see its answer.", ValueHeading: "throughput", NoteHeading: "time"}
	for _, phase := range phases {
		r := row{
			Label: phase.Name, View: viewOf(phase.Name), Spans: stacked(phase.Ledger, 1),
			Value: units.Rate(phase.Throughput, phase.Work.Unit), Note: units.Seconds(phase.WallSeconds),
		}
		if len(phase.Ledger) > 0 {
			r.Hint = string(phase.Ledger[0].Cause) + " " + units.Percent(phase.Ledger[0].Share)
		}
		c.Rows = append(c.Rows, r)
	}
	return c.fit(1)
}

func phaseDiffChart(phases []*analyze.Diff, viewOf func(string) string) *chart {
	c := &chart{
		Title: "Phases", ValueHeading: "new", NoteHeading: "change",
		Caption: "Throughput as a part of the base's, which is the pale bar. Choose a phase to see its answer.",
	}
	for _, phase := range phases {
		verdict, top := doc.Verdict(phase)
		c.Rows = append(c.Rows, row{
			Label: phase.Name, Hint: verdict, View: viewOf(phase.Name), Spans: pair(1, 1+phase.ThroughputChange, top), Strong: top != "",
			Value: units.Rate(phase.New.Throughput, phase.New.Work.Unit), Note: doc.Change(phase.ThroughputChange),
		})
	}
	return c.fit(1)
}
