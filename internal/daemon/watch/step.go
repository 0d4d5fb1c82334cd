//go:build linux

package watch

import (
	"cmp"
	"sync"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/detect"
	"lull/internal/live"
	"lull/recording"
)

// scrapesEnd is how long after a scrape the steps are still explained for the next.
const scrapesEnd = 5 * time.Minute

// take judges the machine's last few seconds.
func (w *Watcher) take(window *live.Window, sawJob bool) error {
	if missed := live.Missed(window.Run); len(missed) > 0 {
		w.mu.Lock()
		w.missed[window.To] = missed
		w.mu.Unlock()
	}
	w.judging.Lock()
	defer w.judging.Unlock()
	w.latest, w.counted = window, false
	w.hooks.Figures.Machine(window.Run)
	var leaders []recording.ThreadID
	for id := range window.Threads {
		if thread := &window.Threads[id]; !thread.Outside && int(thread.Leader) == id {
			leaders = append(leaders, thread.Leader)
		}
	}
	loads, points := live.Loads(window.Run, window.Slices, nil), map[string]api.Point{}
	w.forget(window.To)
	if w.followPods(window, loads); !sawJob {
		w.followPrograms(window, loads)
	}
	for _, t := range w.targets {
		finished := t.measure(window.Run, leaders, loads)
		if sample := w.examine(t, finished); t.now.present {
			points[t.view.Name] = pointOf(sample, &t.now)
		}
		counted := t.now.Load
		counted.Bytes *= t.last.counted()
		w.hooks.Figures.Step(t.view.Name, &counted)
	}
	if time.Since(w.scraped) < scrapesEnd {
		w.count()
	}
	err := w.timeline.add(window, points)
	if hour := window.To.Truncate(time.Hour); window.From.Before(hour) {
		w.findDeclines(hour)
	}
	return err
}

// count explains the latest step for the metrics, once.
func (w *Watcher) count() {
	if w.latest != nil && !w.counted {
		for _, t := range w.targets {
			if t.view.Program == "" {
				w.hooks.Figures.Explained(t.view.Name, t.now.seconds, w.explain(t))
			}
		}
	}
	w.counted = true
}

func (w *Watcher) examine(t *target, finished bool) detect.Sample {
	window := w.latest
	sample := detect.Sample{From: window.From, To: window.To, Bytes: t.now.Bytes / t.now.seconds, Engaged: t.now.Engaged() / t.now.seconds, Finished: finished}
	sample.Rate, sample.Held = sample.Bytes, w.heldIn(t, detect.Span{From: window.From, To: window.To})
	t.view.Throughput, t.view.Updated, t.view.State = sample.Bytes, window.To, api.Watching
	// The machine's own throughput falls whenever anything finishes, so its programs are judged instead.
	if t.subject.Has != nil {
		t.work.findRole(&sample, &t.now, float64(w.config.Incidents.MinRate), func() *analyze.Report { return w.explain(t) })
		if known, why := t.work.measure(&sample, &t.now, t.subject, window.Run); known {
			w.judge(t, sample)
		} else if t.view.State, _ = t.detector.State(); why != nil {
			w.log.Warn().Err(why).Str("target", t.view.Name).Msg("a step was not judged, for want of its work_command's counter")
		}
	}
	if !t.now.present && t.view.State != api.Degraded {
		t.view.State = api.Absent
	}
	return sample
}

// heldIn returns a step's [detect.Sample.Held]. One that is no longer the latest is read from the history.
func (w *Watcher) heldIn(t *target, step detect.Span) func() float64 {
	return sync.OnceValue(func() float64 {
		if w.latest.From.Equal(step.From) {
			return detect.HeldIn(w.explain(t), t.wary())
		}
		run, err := w.reader(t)(step)
		var report *analyze.Report
		if err == nil {
			report, err = Explain(run)
		}
		if err != nil {
			return 1 // so less of a loss is taken for held time
		}
		return detect.HeldIn(report, t.wary())
	})
}

func (w *Watcher) judge(t *target, sample detect.Sample) {
	rules := w.config.Incidents
	t.detector.Rules = detect.Rules{Drop: rules.Drop, Hold: rules.Hold.Duration, MinRate: float64(rules.MinRate), Wary: t.wary()}
	t.detector.Compare = func(good, bad detect.Span) string { return w.compare(t, good, bad) }
	episode, outcome := t.detector.Observe(sample)
	state, base := t.detector.State()
	if t.view.State, t.view.Baseline, t.view.Work = state, base.Bytes, detect.RatesOf(base, sample); state != api.Idle {
		t.lastWorked = sample.To
	}
	if episode == nil && outcome == "" {
		return
	}
	event := w.event(t, outcome)
	if event.Episode, t.lastIncident = episode, sample.To; episode != nil {
		if episode.Latest.Requests.Unanswered > episode.Baseline.Requests.Unanswered {
			t.stalled = episode
		}
	} else if t.stalled != nil {
		event.Sequel, t.stalled = &detect.Span{From: t.stalled.Bad.From, To: sample.To}, nil
	}
	w.hooks.Event(event)
}

func (w *Watcher) event(t *target, outcome string) Event {
	event := Event{Key: t.view.Name, Target: t.view.Name, Program: t.view.Program, Outcome: outcome, Read: w.reader(t)}
	if event.Program != "" {
		event.Target = api.Machine
	}
	return event
}

// reader returns a function that any goroutine may call.
func (w *Watcher) reader(t *target) func(detect.Span) (*recording.Run, error) {
	subject := t.subject
	return func(span detect.Span) (*recording.Run, error) {
		window, err := w.recorder.History.Read(span.From, span.To)
		if err != nil {
			return nil, err
		}
		return subject.In(window), nil
	}
}

// compare is a target's [detect.Detector.Compare].
func (w *Watcher) compare(t *target, good, bad detect.Span) (verdict string) {
	base, baseErr := w.reader(t)(good)
	next, err := w.reader(t)(bad)
	var diff *analyze.Diff
	if err = cmp.Or(baseErr, err); err == nil {
		diff, err = analyze.Compare(live.Alone(base), live.Alone(next), analyze.Options{})
	}
	if err != nil {
		w.log.Warn().Err(err).Str("target", t.view.Name).Msg("a slow stretch was not judged")
		return ""
	}
	w.log.Debug().Str("target", t.view.Name).Str("verdict", diff.Verdict).Strs("summary", diff.Summary).Msg("compared with the baseline")
	return diff.Verdict
}
