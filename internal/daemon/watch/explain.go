//go:build linux

package watch

import (
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/live"
	"lull/recording"
)

// An analysis stands for later steps whose figures are within a tenth of its own, for up to standsFor.
const standsFor, alikeWithin = time.Minute, 0.1

// An explanation is the report of the step that ended at an instant.
type explanation struct {
	report *analyze.Report
	of     figures
	at     time.Time
}

// counted is the part of the threads' bytes that the analysis took for work. It counts a pipeline's once.
func (e explanation) counted() float64 {
	if e.of.Bytes == 0 || e.report.Work.Amount == 0 {
		return 1
	}
	return e.report.Work.Amount / e.of.Bytes
}

// explain returns a report of the target's latest step, which is empty before the first.
func (w *Watcher) explain(t *target) *analyze.Report {
	if t.now.seconds == 0 {
		return &analyze.Report{}
	}
	if last := &t.last; last.report != nil && (last.at.Equal(w.latest.To) || w.latest.To.Sub(last.at).Abs() < standsFor && last.of.alike(&t.now)) {
		return last.report
	}
	report, err := &analyze.Report{WallSeconds: t.now.seconds}, error(nil)
	if t.subject.Has == nil {
		report, err = Explain(atWork(w.latest.Run))
	} else if t.now.present {
		report, err = Explain(t.subject.In(w.latest))
	}
	if err != nil {
		w.log.Error().Err(err).Str("target", t.view.Name).Msg("a step was not explained")
		report = &analyze.Report{WallSeconds: t.now.seconds}
	}
	t.last = explanation{report, t.now, w.latest.To}
	return report
}

// atWork leaves out of the machine the processes that neither ran nor had work in hand, such as those that wait for a lock all day.
func atWork(window *recording.Run) *recording.Run {
	active := map[int]bool{}
	for id := range live.Loads(window, window.Slices, nil) {
		active[window.Threads[id].PID] = true
	}
	run := live.Pick(window, nil).Select(func(leader *recording.Thread) bool { return active[leader.PID] || len(active) == 0 }, func(recording.Series) bool { return true })
	run.Machine = true
	return run
}

func (f *figures) alike(other *figures) bool {
	if f.present != other.present || (f.Running == 0) != (other.Running == 0) {
		return false
	}
	// Each figure comes with the least that matters.
	list := func(f *figures) (all [][2]float64) {
		all = [][2]float64{{f.Bytes / f.seconds, 10e3}, {f.Running / f.seconds, 0.1}, {f.Ready / f.seconds, 0.1}, {f.Device / f.seconds, 0.1}}
		for _, r := range []*live.Requests{&f.Served, &f.Called} {
			all = append(all, [][2]float64{{r.Count / f.seconds, 1}, {r.Mean(), 0}, {r.Latencies.Quantile(0.99).Seconds(), 0}, {r.Unanswered, 0}}...)
		}
		return all
	}
	return slices.EqualFunc(list(f), list(other), func(a, b [2]float64) bool {
		return max(a[0], b[0])-min(a[0], b[0]) <= alikeWithin*max(a[0], b[0], a[1])
	})
}

// Explain analyses a window, with its work always in bytes. A target with no
// process spends no time, and has an empty ledger.
func Explain(window *recording.Run) (report *analyze.Report, err error) {
	report = &analyze.Report{Tier: window.Tier, WallSeconds: (window.End() - window.Start()).Seconds()}
	if live.Present(window) {
		if report, err = analyze.Explain(live.Alone(window), analyze.Options{}); err != nil {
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

// BytesMoved is a plain count of a window's work.
func BytesMoved(window *recording.Run) (total float64) {
	for _, load := range live.Loads(window, window.Slices, nil) {
		total += load.Bytes
	}
	return total
}
