//go:build linux

package watch

import (
	"cmp"
	"errors"
	"slices"

	"lull/analyze"
	"lull/analyze/workload"
	"lull/internal/daemon/flight"
	"lull/recording"
)

// Explain analyses a window, with its work always in bytes. A target with no
// process spends no time, and has an empty ledger.
func Explain(window *recording.Run) (report *analyze.Report, err error) {
	report = &analyze.Report{Tier: window.Tier, WallSeconds: (window.End() - window.Start()).Seconds()}
	if present(window) {
		if report, err = analyze.Explain(Alone(window), analyze.Options{}); err != nil {
			return nil, err
		}
	}
	if at := slices.IndexFunc(report.Measures, func(w analyze.Work) bool { return w.Source == "syscalls" }); at >= 0 && report.Requests != nil {
		report.Work = report.Measures[at]
	}
	// Analysis takes a few bytes for a program's start-up, and counts runs instead.
	if report.Work.Unit != recording.UnitBytes {
		report.Work = analyze.Work{Amount: BytesMoved(window), Unit: recording.UnitBytes}
	}
	return report, nil
}

// Alone makes a recording of a window.
func Alone(window *recording.Run) *recording.Recording {
	return &recording.Recording{Runs: []*recording.Run{window}}
}

// Windows decodes the two sides of a comparison.
func Windows(goodClip, badClip flight.Clip) (good, bad *recording.Run, err error) {
	good, goodErr := goodClip.Run()
	bad, badErr := badClip.Run()
	if err = cmp.Or(goodErr, badErr); err == nil && (good == nil || bad == nil) {
		err = errors.New("the flight recorder no longer held both windows: raise watch.memory or watch.history")
	}
	return good, bad, err
}

func present(window *recording.Run) bool {
	return slices.ContainsFunc(window.Threads, func(thread recording.Thread) bool { return !thread.Outside })
}

// BytesMoved is a plain count of a window's work.
func BytesMoved(window *recording.Run) (total float64) {
	for _, slice := range window.Slices {
		for _, activity := range slice.Activity {
			total += float64(workload.BytesMoved(activity))
		}
	}
	return total
}
