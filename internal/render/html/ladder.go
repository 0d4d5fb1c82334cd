package html

import (
	"lull/analyze"
	"lull/internal/ladder"
	"lull/internal/render/doc"
	"lull/internal/text/units"
	"lull/recording"
)

// showLadder makes a probe's ladder the first view. A ledger of all its unlike steps would say nothing.
func (p *page) showLadder(l *ladder.Ladder) {
	c := &chart{
		Title: "The ladder", ValueHeading: "throughput", NoteHeading: "change",
		Caption: "Grey is a step's throughput. A dashed box is what it lost, in the colour of the main cause. Choose a step to see its answer.",
	}
	throughputs := map[string]float64{}
	for _, step := range l.Steps {
		throughputs[step.Name] = step.Throughput
		if step.Unmeasured != "" {
			continue
		}
		r := row{
			Label: step.Name, Hint: "mostly " + string(step.Limit), View: p.viewOf(step.Name), Strong: step == l.Loss,
			Spans: bar(step.Throughput, ""), Value: units.Rate(step.Throughput, recording.UnitBytes),
		}
		if change := step.Change; change != nil {
			r.Hint, r.Note = step.From+" with "+step.By, doc.Change(change.ThroughputChange)
			if change.Verdict == analyze.Unclear || change.Verdict == analyze.Same {
				r.Note = change.Verdict
			}
			if change.Verdict == analyze.Slower && change.Cause != "" {
				r.Hint += ": " + string(change.Cause)
				r.Spans = append(r.Spans, span{From: step.Throughput, To: throughputs[step.From], Cause: change.Cause, Kind: lost})
			}
		}
		c.Rows = append(c.Rows, r)
	}
	var sections []doc.Section
	for _, block := range doc.OfLadder(l).Blocks {
		sections = append(sections, block.Sections...)
	}
	first := p.Views[0]
	first.Name, first.Main, first.Evidence, first.Missing, p.Phases = "the ladder", c.fit(0), nil, nil, nil
	first.Roots, first.Waits = nil, nil
	first.Caveats = nil // they would repeat the skipped steps
	first.say(l.Summary, sections)
}
