//go:build linux

package watch

import (
	"slices"
	"strings"
	"time"

	"lull/collector"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/live"
	"lull/recording"
)

// Reconfigure takes effect at once. Targets that are unchanged keep their baselines.
func (w *Watcher) Reconfigure(c config.Config) {
	w.judging.Lock()
	defer w.judging.Unlock()
	old := w.targets
	w.config, w.targets = c, nil
	subjects := map[string]live.Subject{}
	settings := live.Settings{Target: collector.Target{All: true}, Tier: c.Watch.Tier, SampleRate: c.Watch.SampleRate, Budget: float64(c.Watch.Budget), Interval: intervalOf(c.Watch.Step.Duration)}
	for _, spec := range append([]config.Target{{Name: api.Machine}}, c.Targets...) {
		if at := slices.IndexFunc(old, func(t *target) bool { return t.spec == spec }); at >= 0 {
			w.targets = append(w.targets, old[at])
		} else {
			w.targets = append(w.targets, newTarget(spec))
		}
		t := w.targets[len(w.targets)-1]
		if subjects[spec.Name] = t.subject; t.members != nil {
			settings.Groups = append(settings.Groups, live.Group{Name: spec.Name, Members: t.members})
		}
	}
	configured := slices.Clone(w.targets)
	settings.Counts = func(length time.Duration) map[recording.Series]uint64 {
		counts := map[recording.Series]uint64{}
		for _, t := range configured {
			t.work.poll(t.spec.Name, length, counts)
		}
		return counts
	}
	w.mu.Lock()
	w.subjects, w.step = subjects, c.Watch.Step.Duration
	w.patience = time.Duration(float64(stalledAfter) * max(1, usualBudget/float64(c.Watch.Budget)))
	w.unclaimed = func(leader *recording.Thread) bool {
		return !slices.ContainsFunc(configured[1:], func(t *target) bool { return t.subject.Has(leader) })
	}
	w.mu.Unlock()
	for _, t := range old {
		if t.view.Program != "" && len(w.programs()) < c.Incidents.Programs || strings.HasPrefix(t.view.Name, api.PodPrefix) && len(w.unasked(api.PodPrefix)) < c.Incidents.Pods {
			t.subject, _ = w.Subject(t.view.Name) // each program and pod has one
			w.targets = append(w.targets, t)
		} else if !slices.Contains(w.targets, t) {
			w.release(t)
		}
	}
	w.recorder.Configure(settings)
}

// release ends what a target that is no longer watched has open.
func (w *Watcher) release(t *target) {
	if t.work.stop(); strings.HasPrefix(t.view.Name, api.PodPrefix) {
		w.hooks.Figures.Follow(t.view.Name, false)
	}
	if t.view.State == api.Degraded {
		w.hooks.Event(w.event(t, api.Interrupted))
	}
}
