//go:build linux

package live

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"lull/internal/fileproxy"
	"lull/recording"
)

const (
	// mostDescribed bounds the processes whose surroundings are followed. Those with a target's or a pod's label come first.
	mostDescribed, mostLabelled = 24, 64
	// Of one name and cgroup, so many are, and stand for the others.
	mostAlike = 3
	// A process is followed from leastWeight, or from one request in a slice, until it has been below that for quietFor.
	leastWeight, quietFor = 0.002, time.Minute
	// Short-lived ones, which any script starts, are followed from leastIfBrief.
	leastIfBrief = 0.02
	// ShortLife is the age below which a process is over before it can be followed, and so goes with those of its name.
	ShortLife = 1500 * time.Millisecond
	// Taking one up is dear, and a build starts them without end. So until it is settled, one of no target goes with the young ones of its name too.
	settled = 10 * time.Second
	// After a first burst, so many are taken up in a second.
	newPerSecond = 1
)

// A programKey has no pid for young processes.
type programKey struct {
	name, cgroup string
	pid          int
}

// programs describes the busy processes of a run.
type programs struct {
	followed map[programKey]*surroundings
	// machine describes the whole, and ended holds the descriptions that no longer hold.
	machine recording.Program
	ended   []recording.Program
	// credit is how many more may be taken up now.
	credit float64
}

func newPrograms() *programs {
	return &programs{followed: map[programKey]*surroundings{}, credit: mostDescribed}
}

// A candidate is what one key's processes did in a slice. leader is the busiest of them that is alive, or nil.
type candidate struct {
	Load
	requests []recording.Requests
	leader   *recording.Thread
}

// rank is 1 for a target's or a pod's process, which must not wait for its turn behind busier strangers, and else 0.
func (c *candidate) rank() int {
	if c.leader != nil && (Label(c.leader, TargetLabel) != "" || Label(c.leader, PodLabel) != "") {
		return 1
	}
	return 0
}

// follow takes a slice, which began at an instant by the clock, and returns the counts of the followed processes' cgroups.
func (p *programs) follow(run *recording.Run, slice *recording.Slice, began time.Time) map[recording.Series]uint64 {
	candidates, counts, seconds := candidatesOf(run, slice), map[recording.Series]uint64{}, slice.Length().Seconds()
	busy := func(c *candidate) bool { return c.Weight(seconds) >= leastWeight || c.Served.Count+c.Called.Count > 0 }
	for key, s := range p.followed {
		c := cmp.Or(candidates[key], &candidate{})
		if s.cut(run, slice, &c.Load, c.requests, counts); busy(c) {
			s.active = slice.End
		}
		if outdated := s.outdated(slice.End); outdated || slice.End-s.active > quietFor || key.pid != 0 && s.looked == slice.End && cgroupsOf(key.pid) == "" {
			p.drop(key, began.Add(slice.Length()))
			if outdated {
				p.credit++
			}
		}
	}
	p.credit = min(p.credit+newPerSecond*seconds, mostDescribed)
	for _, key := range slices.SortedFunc(maps.Keys(candidates), func(a, b programKey) int {
		return cmp.Or(cmp.Compare(candidates[b].rank(), candidates[a].rank()), cmp.Compare(candidates[b].Weight(seconds), candidates[a].Weight(seconds)))
	}) {
		if c := candidates[key]; p.followed[key] == nil && p.credit >= 1 && c.leader != nil && busy(c) && (!Younger(c.leader, ShortLife, slice.End) || c.Weight(seconds) >= leastIfBrief) && p.makeRoom(key, candidates, seconds, began) {
			s := newSurroundings(c.leader.PID, slice.End)
			s.program = recording.Program{Outsider: recording.Outsider{PID: key.pid}, Process: recording.Name(key.name), Cgroup: recording.Name(key.cgroup)}
			p.followed[key], p.credit = s, p.credit-1
		}
	}
	for key, s := range p.followed {
		l, before := cmp.Or(candidates[key], &candidate{}).Load, s.program
		if s.describe(Load{Bytes: l.Bytes / seconds, Ready: l.Ready / seconds, Device: l.Device / seconds}, slice.End) {
			p.end(before, began)
			s.program.From = began
		}
	}
	p.describeMachine(run, began)
	return counts
}

// Younger reports whether a process began while it was watched, and had not reached an age by an instant.
func Younger(leader *recording.Thread, age, at time.Duration) bool {
	return leader.Start > 0 && cmp.Or(leader.End, at)-leader.Start < age
}

func candidatesOf(run *recording.Run, slice *recording.Slice) map[programKey]*candidate {
	all := map[programKey]*candidate{}
	keyOf := func(leader *recording.Thread) programKey {
		if Younger(leader, ShortLife, slice.End) || Younger(leader, settled, slice.End) && Label(leader, TargetLabel) == "" {
			return programKey{leader.Process, leader.Cgroup, 0}
		}
		return programKey{leader.Process, leader.Cgroup, leader.PID}
	}
	// Processes that have ended may be thousands, and their times say enough of them.
	lasting := *slice
	lasting.Activity = nil
	for _, a := range slice.Activity {
		if run.Threads[a.Thread].End == 0 {
			lasting.Activity = append(lasting.Activity, a)
		}
	}
	for id, load := range Loads(run, []recording.Slice{lasting}, nil) {
		leader := &run.Threads[id]
		if fileproxy.IsChild(leader.Process) || leader.PID == 0 {
			continue
		}
		c := cmp.Or(all[keyOf(leader)], &candidate{})
		if c.Add(load); leader.End == 0 && (c.leader == nil || leader.Start < c.leader.Start) {
			c.leader = leader
		}
		all[keyOf(leader)] = c
	}
	for _, r := range slice.Requests {
		if c := all[keyOf(&run.Threads[run.Threads[r.Issuer].Leader])]; c != nil {
			c.requests = append(c.requests, r)
		}
	}
	return all
}

// makeRoom drops a far less busy process if it must, and reports whether there is room.
func (p *programs) makeRoom(newcomer programKey, candidates map[programKey]*candidate, seconds float64, now time.Time) bool {
	rivals := slices.Collect(maps.Keys(p.followed))
	alike := slices.DeleteFunc(slices.Clone(rivals), func(key programKey) bool { return key.name != newcomer.name || key.cgroup != newcomer.cgroup })
	room := mostDescribed + mostLabelled*candidates[newcomer].rank()
	if len(alike) >= mostAlike {
		rivals = alike
	} else if len(rivals) < room {
		return true
	}
	weight := func(key programKey) float64 { return cmp.Or(candidates[key], &candidate{}).Weight(seconds) }
	least := slices.MinFunc(rivals, func(a, b programKey) int { return cmp.Compare(weight(a), weight(b)) })
	// Among many that take turns, only one that is held up is worth a change.
	if weight(newcomer) < max(waiting, 4*weight(least)) {
		return false
	}
	p.drop(least, now)
	return true
}

// describeMachine takes the collector's description, but for what it has of single processes and cgroups.
func (p *programs) describeMachine(run *recording.Run, began time.Time) {
	settings := slices.DeleteFunc(slices.Clone(run.Settings), func(s recording.Setting) bool { return s.Scope == "cgroup" || s.Scope == "process" })
	if !slices.Equal(settings, p.machine.Settings) || !reflect.DeepEqual(run.Devices, p.machine.Devices) {
		before := p.machine
		if p.machine = (recording.Program{Outsider: recording.Outsider{Settings: settings, Devices: run.Devices}, From: began}); before.From.IsZero() {
			p.machine.From = run.Started.Round(0) // the collector describes a slice only after it has handed it on
		}
		p.end(before, began)
	}
}

func (p *programs) end(program recording.Program, at time.Time) {
	if !program.From.IsZero() {
		program.To = at
		p.ended = append(p.ended, program)
	}
}

func (p *programs) drop(key programKey, at time.Time) {
	p.followed[key].sampler.Close()
	p.end(p.followed[key].program, at)
	delete(p.followed, key)
}

// since returns the descriptions that have held from an instant on, and forgets the others.
func (p *programs) since(from time.Time) []recording.Program {
	p.ended = slices.DeleteFunc(p.ended, func(old recording.Program) bool { return !old.To.After(from) })
	all := append(slices.Clone(p.ended), p.machine)
	for _, s := range p.followed {
		all = append(all, s.program)
	}
	// In the same order as before, it need not be written again.
	slices.SortFunc(all, func(a, b recording.Program) int {
		return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.PID, b.PID), cmp.Compare(a.Process, b.Process), cmp.Compare(a.Cgroup, b.Cgroup))
	})
	return all
}

func (p *programs) close() {
	for _, s := range p.followed {
		s.sampler.Close()
	}
}
