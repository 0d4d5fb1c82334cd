//go:build linux

package watch

import (
	"slices"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/live"
	"lull/recording"
)

// A pod's container is followed from its first work, until it has had none for forgetPodAfter.
const forgetPodAfter = 10 * time.Minute

// followPods makes targets of the containers of pods, as far as there is room.
func (w *Watcher) followPods(window *live.Window, loads map[recording.ThreadID]*live.Load) {
	sums := map[string]live.Load{}
	for id, load := range loads {
		if name := live.Label(&window.Threads[id], live.PodLabel); name != "" && w.unclaimed(&window.Threads[id]) {
			sum := sums[name]
			sum.Add(load)
			sums[name] = sum
		}
	}
	pods, seconds := w.unasked(api.PodPrefix), window.End().Seconds()
	for name, sum := range sums {
		works := sum.Bytes/seconds >= float64(w.config.Incidents.MinRate) || sum.Served.Count+sum.Called.Count >= seconds
		if works && len(pods) < w.config.Incidents.Pods && !slices.ContainsFunc(pods, func(t *target) bool { return t.view.Name == api.PodPrefix+name }) {
			pods = append(pods, w.adopt(config.Target{Name: api.PodPrefix + name}, window.To))
			w.hooks.Figures.Follow(api.PodPrefix+name, true)
		}
	}
}
