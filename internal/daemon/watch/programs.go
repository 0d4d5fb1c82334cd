//go:build linux

package watch

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/fileproxy"
	"lull/internal/live"
	"lull/recording"
)

const (
	// A program is followed once it moves busyRate bytes a second, until it has been idle for forgetAfter.
	busyRate    = 1e6
	forgetAfter = 30 * time.Second
	// A request that it answers counts as requestBytes, so that a server is followed though it moves few.
	requestBytes = 10e3
)

func (w *Watcher) programs() []*target { return w.unasked(api.ProgramPrefix) }

// unasked returns the targets that were not configured, and whose names have a prefix.
func (w *Watcher) unasked(prefix string) []*target {
	return slices.DeleteFunc(slices.Clone(w.targets[1+len(w.config.Targets):]), func(t *target) bool { return !strings.HasPrefix(t.view.Name, prefix) })
}

// adopt makes a program or a pod a target.
func (w *Watcher) adopt(spec config.Target, now time.Time) *target {
	t := newTarget(spec)
	t.subject, _ = w.Subject(spec.Name) // each program and pod has one
	t.view.Selector, t.lastWorked, w.targets = t.subject.Name, now, append(w.targets, t)
	return t
}

func workOf(load *live.Load) float64 { return load.Bytes + load.Served.Count*requestBytes }

// forget drops the programs and pods that have long been idle.
func (w *Watcher) forget(now time.Time) {
	for _, t := range w.unasked("") {
		if idle := now.Sub(t.lastWorked); t.view.Program != "" && idle > forgetAfter || idle > forgetPodAfter && t.view.State != api.Degraded {
			w.drop(t)
		}
	}
}

// followPrograms makes targets of the busiest programs.
func (w *Watcher) followPrograms(window *live.Window, loads map[recording.ThreadID]*live.Load) {
	rates := map[string]float64{}
	for id, load := range loads {
		if leader := &window.Threads[id]; w.config.Incidents.Programs > 0 && workOf(load) > 0 && w.unclaimed(leader) && (w.config.Incidents.Pods == 0 || live.Label(leader, live.PodLabel) == "") {
			rates[leader.Process] += workOf(load) / window.End().Seconds()
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(rates), func(a, b string) int { return cmp.Compare(rates[b], rates[a]) }) {
		followed := slices.ContainsFunc(w.programs(), func(t *target) bool { return t.view.Program == name })
		if followed || name == "" || fileproxy.IsChild(name) || rates[name] < max(busyRate, float64(w.config.Incidents.MinRate)) || !w.makeRoom(rates, name) {
			continue
		}
		t := w.adopt(config.Target{Name: api.ProgramPrefix + name, Process: name}, window.To)
		t.view.Program, t.view.Throughput = name, rates[name]
	}
}

// makeRoom drops a far less busy program if it must, though never one that is being held back.
func (w *Watcher) makeRoom(rates map[string]float64, newcomer string) bool {
	if len(w.programs()) < w.config.Incidents.Programs {
		return true
	}
	worth := func(t *target) float64 {
		if t.view.State == api.Slow || t.view.State == api.Degraded {
			return rates[newcomer]
		}
		if t.view.State == api.Absent {
			return rates[t.view.Program]
		}
		return max(rates[t.view.Program], t.view.Throughput)
	}
	least := slices.MinFunc(w.programs(), func(a, b *target) int { return cmp.Compare(worth(a), worth(b)) })
	if 2*worth(least) > rates[newcomer] {
		return false
	}
	w.drop(least)
	return true
}

func (w *Watcher) drop(program *target) {
	w.targets = slices.DeleteFunc(w.targets, func(t *target) bool { return t == program })
	w.release(program)
}
