package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// Present reports whether a run has any thread of its workload.
func Present(run *recording.Run) bool {
	return slices.ContainsFunc(run.Threads, func(thread recording.Thread) bool { return !thread.Outside })
}

// Alone makes a recording of a run.
func Alone(run *recording.Run) *recording.Recording {
	return &recording.Recording{Runs: []*recording.Run{run}}
}

// Pick returns the part of a window whose workload is some processes, with the disks, limits and settings that they had at the time.
// The others' limits are left out, since they would explain nothing. A nil selector picks all.
func Pick(window *recording.Run, selected Selector) *recording.Run {
	ofMachine := longest(window, func(p *recording.Program) bool { return p.Process == "" })
	if selected == nil {
		whole := *window
		whole.Settings, whole.Devices, whole.Limits, whole.Programs = ofMachine.Settings, ofMachine.Devices, limitsOf(window, func(*recording.Program) bool { return true }), nil
		return &whole
	}
	part := window.Select(selected, func(series recording.Series) bool { return series.Name != recording.DiskBusySamples })
	own := surroundingsOf(part, leadersByWeight(part))
	part.Settings = slices.Concat(slices.DeleteFunc(slices.Clone(ofMachine.Settings), func(s recording.Setting) bool { return s.Scope != "" }), own.Settings)
	part.Devices, part.Limits, part.Listens = own.Devices, own.Limits, own.Listens
	for _, leader := range awaitedLeaders(part) {
		if other := surroundingsOf(part, []*recording.Thread{leader}); other.Process != "" {
			other.PID = leader.PID
			part.Outsiders = append(slices.DeleteFunc(part.Outsiders, func(o recording.Outsider) bool { return o.PID == leader.PID }), other.Outsider)
		}
	}
	part.Programs = nil
	dropStrangers(part)
	return part
}

// surroundingsOf describes some processes, of which the busiest comes first, by the first that has a disk and by the limits of all.
func surroundingsOf(run *recording.Run, leaders []*recording.Thread) (found recording.Program) {
	type kind struct{ name, cgroup recording.Name }
	byPID, byKind := map[int]bool{}, map[kind]bool{}
	for _, p := range run.Programs {
		byPID[p.PID], byKind[kind{p.Process, p.Cgroup}] = true, true
	}
	var matchers []func(*recording.Program) bool
	for _, leader := range leaders {
		own := kind{recording.Name(leader.Process), recording.Name(leader.Cgroup)}
		if leader.PID != 0 && byPID[leader.PID] {
			matchers = append(matchers, func(p *recording.Program) bool { return p.PID == leader.PID })
		} else if own.name != "" && byKind[own] {
			// One of the same name and cgroup stands in for it.
			matchers, byKind[own] = append(matchers, func(p *recording.Program) bool { return kind{p.Process, p.Cgroup} == own }), false
		}
	}
	listens := false
	for _, matches := range matchers {
		p := longest(run, matches)
		if listens = listens || p.Listens; found.Process == "" || len(found.Devices) == 0 && len(p.Devices) > 0 {
			found = p
		}
	}
	found.Listens, found.Limits = listens, limitsOf(run, func(p *recording.Program) bool {
		return slices.ContainsFunc(matchers, func(matches func(*recording.Program) bool) bool { return matches(p) })
	})
	// The caller's run may be redacted, which writes to it.
	found.Settings, found.Devices = slices.Clone(found.Settings), slices.Clone(found.Devices)
	return found
}

// longest returns the description that held for most of a run. Disks are found by and by, so one that has them is better.
func longest(run *recording.Run, matches func(*recording.Program) bool) (best recording.Program) {
	held := func(p *recording.Program) time.Duration { return p.To.Sub(later(p.From, run.Started)) }
	for i := range run.Programs {
		p := &run.Programs[i]
		if matches(p) && (best.From.IsZero() || cmp.Or(min(len(p.Devices), 1)-min(len(best.Devices), 1), cmp.Compare(held(p), held(&best))) >= 0) {
			best = *p
		}
	}
	return best
}

func limitsOf(run *recording.Run, matches func(*recording.Program) bool) (limits []recording.Limit) {
	for i := range run.Programs {
		if p := &run.Programs[i]; matches(p) {
			for _, limit := range p.Limits {
				limits = append(slices.DeleteFunc(limits, func(old recording.Limit) bool { return old == limit }), limit)
			}
		}
	}
	return limits
}

// leadersByWeight returns the workload's processes that did anything, busiest first, or else all of them.
func leadersByWeight(run *recording.Run) (leaders []*recording.Thread) {
	loads, seconds := Loads(run, run.Slices, nil), (run.End() - run.Start()).Seconds()
	for _, id := range slices.SortedFunc(maps.Keys(loads), func(a, b recording.ThreadID) int {
		return cmp.Or(cmp.Compare(loads[b].Weight(seconds), loads[a].Weight(seconds)), cmp.Compare(a, b))
	}) {
		leaders = append(leaders, &run.Threads[id])
	}
	for id := range run.Threads {
		if thread := &run.Threads[id]; len(loads) == 0 && !thread.Outside && int(thread.Leader) == id {
			leaders = append(leaders, thread)
		}
	}
	return leaders
}

// awaitedLeaders returns the other programs that a run's waits lead to.
func awaitedLeaders(run *recording.Run) (leaders []*recording.Thread) {
	const most = 32
	seen := map[recording.ThreadID]bool{}
	for i := range run.Slices {
		for _, span := range run.Slices[i].Spans {
			id := run.Threads[span.Thread].Leader
			if leader := &run.Threads[id]; leader.Role() == recording.RoleOutsider && !seen[id] && len(leaders) < most {
				seen[id], leaders = true, append(leaders, leader)
			}
		}
	}
	return leaders
}

// dropStrangers takes out what a run holds of the files and cgroups of other processes.
func dropStrangers(run *recording.Run) {
	used := map[recording.ObjectID]bool{}
	for i := range run.Slices {
		for _, t := range run.Slices[i].Times {
			used[t.Object] = true
		}
		for _, span := range run.Slices[i].Spans {
			used[span.Object] = true
		}
		for _, calls := range run.Slices[i].Objects.Calls {
			used[calls.Object] = true
		}
	}
	things := map[recording.Object]bool{}
	for id := range used {
		things[run.Thing(id)] = true
	}
	groups := map[string]bool{}
	for _, owner := range append([]recording.Outsider{{Limits: run.Limits}}, run.Outsiders...) {
		for _, limit := range owner.Limits {
			groups[limit.Group], groups[limit.Group+"@"+limit.Device] = true, true
		}
	}
	for i := range run.Slices {
		slice := &run.Slices[i]
		slice.Objects.Readings = slices.DeleteFunc(slice.Objects.Readings, func(r recording.Reading) bool { return !things[run.Thing(r.Object)] })
		slice.Objects.Latencies = slices.DeleteFunc(slice.Objects.Latencies, func(l recording.CallLatencies) bool { return !things[run.Thing(l.Object)] })
		slice.Counts = slices.DeleteFunc(slice.Counts, func(c recording.Count) bool { return ofGroup(run.Series[c.Series]) && !groups[run.Series[c.Series].Of] })
	}
}

func ofGroup(s recording.Series) bool { return strings.HasPrefix(s.Name, "cgroup.") }
