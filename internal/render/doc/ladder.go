package doc

import (
	"slices"

	"lull/internal/ladder"
	"lull/internal/text/units"
	"lull/recording"
)

// OfLadder writes up what a probe found.
func OfLadder(l *ladder.Ladder) *Document {
	table := &Table{Columns: []Column{
		{Heading: "step", Text: true}, {Heading: "differs by", Text: true}, {Heading: "throughput"},
		{Heading: "change"}, {Heading: "verdict", Text: true},
	}}
	for _, step := range l.Steps {
		if step.Unmeasured != "" {
			continue
		}
		cells := []string{step.Name, "", units.Rate(step.Throughput, recording.UnitBytes), "", ""}
		if c := step.Change; c != nil {
			cells[1], cells[3], cells[4] = step.By, Change(c.ThroughputChange), c.Verdict
			if c.Cause != "" {
				cells[4] += ": " + string(c.Cause)
			}
		}
		table.Rows = append(table.Rows, Row{Cells: cells})
	}
	document := &Document{Summary: l.Summary}
	if len(table.Rows) > 0 {
		document.Blocks = append(document.Blocks, Block{Table: table})
	}
	sections := Reasons(l.Findings(), nil, nil, Detail{})
	if skipped := l.Skipped(); len(skipped) > 0 {
		sections = append(sections, Section{Label: "Skipped", Items: skipped})
	}
	if sections = slices.DeleteFunc(sections, func(s Section) bool { return len(s.Items) == 0 }); len(sections) > 0 {
		document.Blocks = append(document.Blocks, Block{Sections: sections})
	}
	return document
}
