package probe

import (
	"io"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/render"
	"lull/internal/render/doc"
)

// Write shows the ladder as text or Markdown. As JSON it is the recording's report, with the ladder added.
func (l *Ladder) Write(w io.Writer, report *analyze.Report, form render.Options) error {
	if form.Format == render.JSON {
		return render.WriteJSON(w, struct {
			*analyze.Report
			Ladder *Ladder `json:"ladder"`
		}{render.CompleteReport(report), l})
	}
	// The ladder has listed the steps that were skipped.
	about := *report
	about.Notes = slices.DeleteFunc(slices.Clone(report.Notes), func(note string) bool {
		return slices.ContainsFunc(l.Steps, func(s *Step) bool { return s.Unmeasured != "" && strings.Contains(note, s.Unmeasured) })
	})
	document := l.Document()
	document.Blocks = append(document.Blocks, doc.Block{Sections: doc.AboutPhases(&about, form.Detail)})
	return render.Document(w, document, form)
}
