//go:build linux

package watch

import (
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/detect"
	"lull/internal/daemon/flight"
	"lull/recording"
)

// step takes the machine's last few seconds. look starts a target's counters for the next.
func (w *Watcher) step(machine *recording.Run, look func(*target)) {
	w.followPrograms(machine)
	w.sawJob = false
	windows := make([]*recording.Run, len(w.targets))
	for i, t := range w.targets {
		windows[i] = t.pick(machine)
		t.endStep()
		look(t) // before the analysis, which on a busy machine can take most of the next slice
	}
	for i, t := range w.targets {
		if err := w.examine(t, windows[i]); err != nil {
			w.log.Error().Err(err).Str("target", t.view.Name).Msg("a step was lost")
		}
	}
	w.flight.Trim(time.Now().Add(-w.config.Watch.History.Duration), int64(w.config.Watch.Memory))
}

func (w *Watcher) examine(t *target, window *recording.Run) error {
	if err := w.flight.Add(t.view.Name, window); err != nil {
		return err
	}
	report, err := Explain(window)
	if err != nil {
		return err
	}
	if t.view.Program == "" {
		w.hooks.Step(t.view.Name, window, report)
	}
	sample := detect.Measure(window, report)
	t.view.Throughput, t.view.Ledger, t.view.State = sample.Rate, append([]analyze.Entry{}, report.Ledger...), api.Watching
	// The machine's own throughput falls whenever anything finishes, so its programs are judged instead.
	if t.selector != nil {
		known, why := t.work.measure(&sample, window, report, float64(w.config.Incidents.MinRate))
		if known {
			w.judge(t, sample)
		} else if t.view.State, _ = t.detector.State(); why != nil {
			w.log.Warn().Err(why).Str("target", t.view.Name).Msg("a step was not judged, for want of its work_command's counter")
		}
	}
	if !present(window) && t.view.State != api.Degraded {
		t.view.State = api.Absent
	}
	return nil
}

func (w *Watcher) judge(t *target, sample detect.Sample) {
	rules := w.config.Incidents
	t.detector.Rules = detect.Rules{Drop: rules.Drop, Hold: rules.Hold.Duration, MinRate: float64(rules.MinRate), Wary: t.view.Program != ""}
	t.detector.Compare = func(good, bad detect.Span) string { return w.compare(t, good, bad) }
	episode, outcome := t.detector.Observe(sample)
	state, base := t.detector.State()
	if t.view.State, t.view.Baseline, t.view.Work = state, base.Bytes, detect.RatesOf(base, sample); state != api.Idle {
		t.lastWorked = sample.To
	}
	if episode == nil && outcome == "" {
		return
	}
	event := t.event(outcome)
	if event.Episode = episode; episode != nil {
		event.Good, event.Bad = w.clip(t, episode.Good), w.clip(t, episode.Bad)
		if episode.Latest.Requests.Waiting > episode.Baseline.Requests.Waiting {
			t.stalled = episode
		}
	} else if t.stalled != nil {
		event.Sequel, t.stalled = new(w.flight.Clip(t.view.Name, t.stalled.Bad.From, sample.To, nil)), nil
	}
	w.hooks.Event(event)
}

func (w *Watcher) clip(t *target, span detect.Span) flight.Clip {
	return w.flight.Clip(t.view.Name, span.From, span.To, nil)
}

// compare is a target's [detect.Detector.Compare].
func (w *Watcher) compare(t *target, good, bad detect.Span) (verdict string) {
	// An episode may outlast its good window's time in the flight recorder.
	if good != t.goodSpan {
		t.goodSpan, t.good = good, w.clip(t, good)
	}
	base, next, err := Windows(t.good, w.clip(t, bad))
	var diff *analyze.Diff
	if err == nil {
		diff, err = analyze.Compare(Alone(base), Alone(next), analyze.Options{})
	}
	if err != nil {
		w.log.Warn().Err(err).Str("target", t.view.Name).Msg("a slow stretch was not judged")
		return ""
	}
	w.log.Debug().Str("target", t.view.Name).Str("verdict", diff.Verdict).Strs("summary", diff.Summary).Msg("compared with the baseline")
	return diff.Verdict
}

// applyWanted reports whether the collector needs other options now.
func (w *Watcher) applyWanted() bool {
	w.mu.Lock()
	wanted := w.wanted
	w.wanted = nil
	w.mu.Unlock()
	if wanted == nil {
		return false
	}
	before := w.config.Watch
	w.apply(*wanted)
	return before != wanted.Watch
}

func (w *Watcher) apply(c config.Config) {
	old := w.targets
	w.config, w.targets = c, nil
	for _, spec := range append([]config.Target{{Name: api.Machine}}, c.Targets...) {
		if at := slices.IndexFunc(old, func(t *target) bool { return t.spec == spec }); at >= 0 {
			w.targets = append(w.targets, old[at])
		} else {
			w.targets = append(w.targets, newTarget(spec))
		}
	}
	for _, t := range old {
		if t.view.Program != "" && len(w.programs()) < c.Incidents.Programs {
			w.targets = append(w.targets, t)
		} else if !slices.Contains(w.targets, t) {
			w.release(t)
		}
	}
}

// release ends what a target that is no longer watched has open.
func (w *Watcher) release(t *target) {
	t.endStep()
	t.work.stop()
	w.flight.Forget(t.view.Name)
	if t.view.State == api.Degraded {
		w.hooks.Event(t.event(api.Interrupted))
	}
}
