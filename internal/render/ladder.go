package render

import (
	"io"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/ladder"
	"lull/internal/render/doc"
)

// Ladder shows a probe's ladder as text or Markdown. As JSON it is the recording's report, with the ladder added.
func Ladder(w io.Writer, l *ladder.Ladder, report *analyze.Report, form Options) error {
	if form.Format == JSON {
		return WriteJSON(w, struct {
			*analyze.Report
			Ladder *ladder.Ladder `json:"ladder"`
		}{CompleteReport(report), l})
	}
	// The ladder has listed the steps that were skipped.
	about := *report
	about.Notes = slices.DeleteFunc(slices.Clone(report.Notes), func(note string) bool {
		return slices.ContainsFunc(l.Steps, func(s *ladder.Step) bool { return s.Unmeasured != "" && strings.Contains(note, s.Unmeasured) })
	})
	document := doc.OfLadder(l)
	document.Blocks = append(document.Blocks, doc.Block{Sections: doc.AboutPhases(&about, form.Detail)})
	return Document(w, document, form)
}
