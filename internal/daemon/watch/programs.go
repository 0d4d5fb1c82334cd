//go:build linux

package watch

import (
	"cmp"
	"maps"
	"slices"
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

func (w *Watcher) claims() (configured []live.Subject) {
	for _, t := range w.targets[:1+len(w.config.Targets)] {
		configured = append(configured, t.subject)
	}
	return configured
}

// unclaimed selects the processes that are in no configured target, so that one episode is not caught twice.
func unclaimed(configured []live.Subject) live.Selector {
	return func(leader *recording.Thread) bool {
		return !slices.ContainsFunc(configured, func(s live.Subject) bool { return s.Has != nil && s.Has(leader) })
	}
}

func programSubject(name string, configured []live.Subject) live.Subject {
	named, free := live.ByName(name), unclaimed(configured)
	return live.Subject{Name: "process " + name, Has: func(leader *recording.Thread) bool { return named(leader) && free(leader) }}
}

func workOf(load *live.Load) float64 { return load.Bytes + load.Served.Count*requestBytes }

func (w *Watcher) forgetPrograms(now time.Time) {
	for _, t := range w.programs() {
		if now.Sub(t.lastWorked) > forgetAfter {
			w.drop(t)
		}
	}
}

// followPrograms makes targets of the busiest programs.
func (w *Watcher) followPrograms(window *live.Window, loads map[recording.ThreadID]*live.Load) {
	rates, free := map[string]float64{}, unclaimed(w.claims())
	for id, load := range loads {
		if leader := &window.Threads[id]; w.config.Incidents.Programs > 0 && workOf(load) > 0 && free(leader) && (w.config.Incidents.Pods == 0 || live.Label(leader, live.PodLabel) == "") {
			rates[leader.Process] += workOf(load) / window.End().Seconds()
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(rates), func(a, b string) int { return cmp.Compare(rates[b], rates[a]) }) {
		followed := slices.ContainsFunc(w.programs(), func(t *target) bool { return t.view.Program == name })
		if followed || name == "" || fileproxy.IsChild(name) || rates[name] < max(busyRate, float64(w.config.Incidents.MinRate)) || !w.makeRoom(rates, name) {
			continue
		}
		t := newTarget(config.Target{Name: api.ProgramPrefix + name, Process: name})
		t.view.Program, t.view.Throughput, t.lastWorked, t.subject = name, rates[name], window.To, programSubject(name, w.claims())
		w.targets = append(w.targets, t)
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
