//go:build linux

package watch

import (
	"slices"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/live"
	"lull/recording"
)

// A pod's container is followed from its first work, until it has had none for forgetPodAfter.
const forgetPodAfter = 10 * time.Minute

// podSubject is the containers of one name in all the pods of a workload, so that a pod's successor carries on its baseline.
func podSubject(name string, configured []live.Subject) live.Subject {
	labelled, free := live.ByLabel(live.PodLabel, name), unclaimed(configured)
	return live.Subject{Name: "pod " + name, Has: func(leader *recording.Thread) bool { return labelled(leader) && free(leader) }}
}

// followPods makes targets of the containers of pods, as far as there is room.
func (w *Watcher) followPods(window *live.Window, loads map[recording.ThreadID]*live.Load) {
	for _, t := range w.unasked(api.PodPrefix) {
		if window.To.Sub(t.lastWorked) > forgetPodAfter && t.view.State != api.Degraded {
			w.drop(t)
		}
	}
	sums, free := map[string]live.Load{}, unclaimed(w.claims())
	for id, load := range loads {
		if name := live.Label(&window.Threads[id], live.PodLabel); name != "" && free(&window.Threads[id]) {
			sum := sums[name]
			sum.Add(load)
			sums[name] = sum
		}
	}
	pods, seconds := w.unasked(api.PodPrefix), window.End().Seconds()
	for name, sum := range sums {
		works := sum.Bytes/seconds >= float64(w.config.Incidents.MinRate) || sum.Served.Count+sum.Called.Count >= seconds
		if works && len(pods) < w.config.Incidents.Pods && !slices.ContainsFunc(pods, func(t *target) bool { return t.view.Name == api.PodPrefix+name }) {
			t := newTarget(config.Target{Name: api.PodPrefix + name})
			t.subject, t.lastWorked = podSubject(name, w.claims()), window.To
			t.view.Selector = t.subject.Name
			w.targets, pods = append(w.targets, t), append(pods, t)
			w.hooks.Figures.Follow(t.view.Name, true)
		}
	}
}

// unasked returns the targets that were not configured, and whose names have a prefix.
func (w *Watcher) unasked(prefix string) []*target {
	return slices.DeleteFunc(slices.Clone(w.targets[1+len(w.config.Targets):]), func(t *target) bool { return !strings.HasPrefix(t.view.Name, prefix) })
}
