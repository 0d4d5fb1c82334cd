//go:build linux

package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lull/analyze/workload"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/fileproxy"
	"lull/recording"
)

const (
	programPrefix = "program:"
	// A program is followed once it moves busyRate bytes a second, until it has been idle for forgetAfter.
	busyRate    = 1e6
	forgetAfter = 30 * time.Second
	// A request that it answers counts as requestBytes, so that a server is followed though it moves few.
	requestBytes = 10e3
)

// programs returns the targets that were not configured. They come last.
func (w *Watcher) programs() []*target { return w.targets[1+len(w.config.Targets):] }

// unclaimed reports whether a process is in no configured target, so that one episode is not caught twice.
func (w *Watcher) unclaimed(leader *recording.Thread) bool {
	return !slices.ContainsFunc(w.targets[1:1+len(w.config.Targets)], func(t *target) bool { return t.selector.has(leader) })
}

// followPrograms makes targets of the busiest programs.
func (w *Watcher) followPrograms(machine *recording.Run) {
	for _, t := range slices.Clone(w.programs()) {
		if time.Since(t.lastWorked) > forgetAfter {
			w.drop(t)
		}
	}
	if w.config.Incidents.Programs == 0 || w.sawJob {
		return
	}
	rates := w.programRates(machine)
	for _, name := range slices.SortedFunc(maps.Keys(rates), func(a, b string) int { return cmp.Compare(rates[b], rates[a]) }) {
		followed := slices.ContainsFunc(w.programs(), func(t *target) bool { return t.view.Program == name })
		if followed || name == "" || fileproxy.IsChild(name) || rates[name] < max(busyRate, float64(w.config.Incidents.MinRate)) || !w.makeRoom(rates, name) {
			continue
		}
		t := newTarget(config.Target{Name: programPrefix + name, Process: name})
		t.view.Program, t.lastWorked = name, time.Now()
		t.selector = byName{name, w.unclaimed}
		t.take(machine, &machine.Slices[len(machine.Slices)-1])
		w.targets = append(w.targets, t)
	}
}

func (w *Watcher) programRates(machine *recording.Run) map[string]float64 {
	rates, seconds := map[string]float64{}, (machine.End() - machine.Start()).Seconds()
	for _, slice := range machine.Slices {
		for _, activity := range slice.Activity {
			if leader := &machine.Threads[machine.Threads[activity.Thread].Leader]; workload.BytesMoved(activity) > 0 && w.unclaimed(leader) {
				rates[leader.Process] += float64(workload.BytesMoved(activity)) / seconds
			}
		}
		for _, total := range slice.RequestTotals {
			if leader := &machine.Threads[machine.Threads[total.Thread].Leader]; !total.Client && !leader.Outside && w.unclaimed(leader) {
				rates[leader.Process] += float64(total.Count) * requestBytes / seconds
			}
		}
	}
	return rates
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
