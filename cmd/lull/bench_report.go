package main

import (
	"io"
	"slices"

	"lull/analyze"
	"lull/internal/experiment/workload"
	"lull/internal/ladder"
	"lull/internal/render"
	"lull/internal/render/doc"
	"lull/recording"
)

// writeReport explains a recording. The whole of a bench or a probe is mostly
// set-up and unlike work, so those are shown by their phases.
func writeReport(w io.Writer, rec *recording.Recording, options analyze.Options, form render.Options) error {
	report, err := analyze.Explain(rec, options)
	if err != nil {
		return err
	}
	if note := workload.BriefNote(rec); note != "" {
		report.Notes = append(report.Notes, note)
	}
	if options.Base != (analyze.Selection{}) || form.Format == render.Benchstat || form.Flat || form.Threads {
		return render.Report(w, report, form)
	}
	if steps, isProbe := ladder.Read(rec); isProbe {
		return render.Ladder(w, steps, report, form)
	}
	if form.Format != render.JSON && isBench(report) {
		return render.Document(w, doc.OfBench(report, form.Detail), form)
	}
	return render.Report(w, report, form)
}

func isBench(report *analyze.Report) bool {
	return report.Tier != recording.TierImported && len(report.Phases) > 0 && !slices.ContainsFunc(report.Phases, func(phase *analyze.Report) bool {
		return !slices.Contains(workload.Phases(), workload.Phase(phase.Name)) || len(phase.Latency) == 0
	})
}
