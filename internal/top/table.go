//go:build linux

package top

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/fileproxy"
	"lull/internal/text/owner"
	"lull/recording"
)

const (
	// mostRows bounds the subjects that are followed, and with them the cost.
	mostRows = 20
	// A subject is followed while it is busy for this share of the time.
	leastBusy = leastLost / 2
	// explainFor is the time in each refresh after which a row is left as it was, if it can wait.
	explainFor = 10 * time.Millisecond
)

// A table chooses whom to follow in one run, and makes the rows.
type table struct {
	waits     waits
	directory *directory
	followers map[subject]*follower
	// units caches owner.Of. now is the end of the latest slice.
	units     map[string]string
	now       time.Duration
	byProcess bool
}

func newTable() *table {
	return &table{waits: waits{}, directory: newDirectory(), followers: map[subject]*follower{}, units: map[string]string{}}
}

// refresh takes a window of the latest slice. With anew set, what may have changed around the subjects is looked at again.
func (t *table) refresh(window *recording.Run, byProcess, anew bool) (*Snapshot, error) {
	if t.now, t.byProcess = window.End(), byProcess; anew {
		t.directory.age()
		clear(t.units)
	}
	candidates := t.candidates(window)
	// Most of a slice is parked threads, which are thus gone through only once.
	all := slices.Collect(maps.Values(t.followers))
	followed := window.Select(func(leader *recording.Thread) bool {
		return slices.ContainsFunc(all, func(f *follower) bool { return f.has(leader) })
	}, func(recording.Series) bool { return true })
	for _, f := range all {
		f.take(followed)
	}
	snapshot := &Snapshot{
		Schema: analyze.Schema, Time: window.Started.Add(window.End()), Tier: window.Tier,
		Machine: machineOf(window, &window.Slices[0]), Rows: []Row{}, Missed: map[string]float64{}, Unlisted: t.choose(candidates),
	}
	for _, f := range t.followers {
		f.look(window, anew)
	}
	return snapshot, t.explain(snapshot)
}

// explain adds the rows. Where that takes long they take turns, though no slice goes unexplained.
func (t *table) explain(snapshot *Snapshot) error {
	began := time.Now()
	for _, f := range slices.SortedFunc(maps.Values(t.followers), func(a, b *follower) int { return cmp.Or(b.unexplained-a.unexplained, cmp.Compare(b.busy, a.busy)) }) {
		if !f.present() {
			continue
		}
		if f.row == nil || f.unexplained >= slicesPerRow || time.Since(began) < explainFor {
			if err := f.explain(); err != nil {
				return err
			}
		}
		if cost := f.row.Report.Cost; cost != nil && f.unexplained == 0 {
			for kind, count := range cost.Lost {
				snapshot.Missed[kind] = max(snapshot.Missed[kind], count) // each row has the whole recording's
			}
		}
		if f.row.listed() {
			snapshot.Rows = append(snapshot.Rows, *f.row)
		} else {
			snapshot.Quiet = append(snapshot.Quiet, *f.row)
		}
	}
	slices.SortFunc(snapshot.Rows, byTimeLost)
	return nil
}

// A candidate is the load of a subject's processes, and the busiest of them.
type candidate struct {
	busy, serving, most float64
	leader              *recording.Thread
}

// weight bounds what a row can be ranked by: all of a second, or the time of its requests.
func (c candidate) weight() float64 { return max(min(1, c.busy), c.serving) }

func (t *table) candidates(window *recording.Run) map[subject]candidate {
	all, parentOf := map[subject]candidate{}, parents(window)
	// In this order, parents come first.
	loads := survey(window, t.waits)
	for _, id := range slices.SortedFunc(maps.Keys(loads), func(a, b recording.ThreadID) int {
		return cmp.Compare(window.Threads[a].Start, window.Threads[b].Start)
	}) {
		leader, l := &window.Threads[id], loads[id]
		if fileproxy.IsChild(leader.Process) {
			continue
		}
		t.directory.learn(leader, parentOf[id], t.now)
		t.directory.learnServer(leader, l.server)
		s := t.subjectOf(leader)
		c := all[s]
		c.busy, c.serving = c.busy+l.busy, c.serving+l.serving
		if share := max(l.busy, l.serving); c.leader == nil || share > c.most {
			c.most, c.leader = share, leader
		}
		all[s] = c
	}
	return all
}

func (t *table) unitOf(leader *recording.Thread) string {
	cgroup := t.directory.cgroup(leader)
	unit, known := t.units[cgroup]
	if !known {
		unit = owner.Of(cgroup)
		t.units[cgroup] = unit
	}
	return unit
}

// joins reports whether a unit's processes share a row.
func (t *table) joins(unit string) bool {
	return unit != "" && unit != t.directory.ownUnit && !t.byProcess
}

func (t *table) subjectOf(leader *recording.Thread) subject {
	switch unit := t.unitOf(leader); {
	case t.joins(unit):
		return subject{unit: unit}
	case t.directory.server(leader) != "" && !t.byProcess:
		return subject{program: leader.Process, server: t.directory.server(leader)}
	case leader.End != 0 && ageAt(leader, t.now) < shortLife:
		return subject{program: leader.Process}
	}
	return subject{process: processOf(leader)}
}

func (t *table) belongs(leader *recording.Thread, s subject) bool {
	if s.pid != 0 {
		return processOf(leader) == s.process && (t.byProcess || t.directory.server(leader) == "")
	}
	// One that is still young may be the next of its program to end.
	own := t.subjectOf(leader)
	young := own.pid != 0 && leader.Start > 0 && ageAt(leader, t.now) < shortLife
	return own == s || young && leader.Process == s.program && s.server == ""
}

// choose follows the busiest subjects, and returns how many others are busy enough to be listed.
func (t *table) choose(candidates map[subject]candidate) (unlisted int) {
	busy := map[subject]float64{}
	for s, f := range t.followers {
		// One that is followed fades over a few slices, and keeps its place against an equal.
		if inUnit := s.unit != ""; inUnit == t.joins(f.Unit) && (s.server == "" || !t.byProcess) {
			busy[s] = max(1.25*candidates[s].weight(), f.busy/2)
		}
	}
	for s, c := range candidates {
		if ended := s.pid != 0 && c.leader.End != 0; ended || s.pid == 0 && s.unit == "" && s.program == "" {
			delete(busy, s)
		} else if t.followers[s] == nil {
			busy[s] = c.weight()
		}
	}
	chosen := map[subject]*follower{}
	for _, s := range slices.SortedFunc(maps.Keys(busy), func(a, b subject) int { return cmp.Compare(busy[b], busy[a]) }) {
		if len(chosen) < mostRows && busy[s] >= leastBusy {
			chosen[s] = t.follow(s, candidates[s].leader, busy[s])
		} else if candidates[s].weight() >= leastLost {
			unlisted++
		}
	}
	for s, f := range t.followers {
		if chosen[s] == nil {
			f.surroundings.Close()
		}
	}
	t.followers = chosen
	return unlisted
}

// follow returns a subject's follower. leader is its busiest process, or nil if none was active.
func (t *table) follow(s subject, leader *recording.Thread, busy float64) *follower {
	f := t.followers[s]
	if f == nil {
		f = &follower{has: func(leader *recording.Thread) bool { return t.belongs(leader, s) }}
	}
	if f.busy = busy; leader != nil {
		f.Row = Row{Key: s.key(), Name: cmp.Or(s.unit, leader.Process), PID: leader.PID, Cgroup: t.directory.cgroup(leader), Unit: t.unitOf(leader)}
		if name := t.directory.containerName(f.Cgroup); s.unit != "" && name != "" {
			f.Name = name
		}
	}
	return f
}

func (t *table) close() {
	for _, f := range t.followers {
		f.surroundings.Close()
	}
}
