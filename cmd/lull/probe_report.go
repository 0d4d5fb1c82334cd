package main

import (
	"io"

	"lull/analyze"
	"lull/internal/probe"
	"lull/internal/render"
	"lull/recording"
)

// writeReport explains a recording. The whole of a probe is shown as its ladder.
func writeReport(w io.Writer, rec *recording.Recording, selection analyze.Options, form render.Options) error {
	report, err := analyze.Explain(rec, selection)
	if err != nil {
		return err
	}
	if selection.Base == (analyze.Selection{}) && form.Format != render.Benchstat {
		if ladder, isProbe := probe.Read(rec); isProbe {
			return ladder.Write(w, report, form)
		}
	}
	return render.Report(w, report, form)
}
