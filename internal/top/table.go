//go:build linux

package top

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/fileproxy"
	"lull/internal/live"
	"lull/internal/locate"
	"lull/internal/text/owner"
	"lull/recording"
)

const (
	// mostRows bounds the subjects that are explained, and with them the cost.
	mostRows = 20
	// A subject is explained if it is busy for this share of the time.
	leastBusy = leastLost / 2
	// explainFor is the time in each refresh after which a row is left as it was, for up to mostTurns.
	explainFor, mostTurns = 10 * time.Millisecond, 2
)

// A subject is what a row is about. It is a process, a unit or a program.
type subject struct {
	pid  int
	unit string
	// program stands for its processes that answer at server or, where that is "", for its short-lived ones.
	program, server string
}

func (s subject) key() string { return cmp.Or(s.unit, fmt.Sprint(s.pid, "/", s.program, s.server)) }

// A Table makes the rows of windows that follow each other.
type Table struct {
	waits waits
	// ownUnit is never one row: where Lull runs in a container or a terminal's service, all that the user started is in it too.
	ownUnit string
	// last holds the rows of the window before.
	last map[subject]*candidate
}

// NewTable returns a table that has seen no window.
func NewTable() *Table {
	return &Table{waits: waits{}, ownUnit: owner.Of(locate.CgroupOf(os.Getpid()))}
}

// A candidate is a subject's processes in one window.
type candidate struct {
	live.Load
	weight float64
	// leaders holds their ids and starts, and busiest is one of them.
	leaders map[process]bool
	busiest *recording.Thread
	most    float64
	// row was made so many turns ago.
	row   *Row
	turns int
}

// A process is told by what its copies in the parts of a window have in common.
type process struct {
	pid   int
	start time.Duration
}

func (c *candidate) has(leader *recording.Thread) bool {
	return c.leaders[process{leader.PID, leader.Start}]
}

func (c *candidate) dormant() bool { return c.Engaged()+c.Served.Open+c.Called.Open == 0 }

// A View says how a window is shown.
type View struct {
	// ByProcess gives the processes of a unit, a container or a server a row each.
	ByProcess bool
	// Past is true for a window of the history, whose processes count though they ended before its last slice.
	Past bool
	// Whole has every row explained anew, for windows that do not follow each other.
	Whole bool
}

// Snapshot explains the busiest subjects of a window.
func (t *Table) Snapshot(window *live.Window, view View) (*Snapshot, error) {
	run := window.Run
	snapshot := &Snapshot{Schema: analyze.Schema, Time: window.To, Tier: run.Tier, Machine: machineOf(run, run.Slices[len(run.Slices)-1:]), Rows: []Row{}, Missed: live.Missed(run)}
	if view.Past {
		snapshot.From, snapshot.Caveats, snapshot.Machine = window.From, window.Caveats, machineOf(run, run.Slices)
	}
	if view.Whole {
		t.last = nil
	}
	all := t.candidates(run, view)
	chosen := slices.SortedFunc(maps.Keys(all), func(a, b subject) int {
		return cmp.Or(cmp.Compare(all[b].weight, all[a].weight), cmp.Compare(a.pid, b.pid))
	})
	chosen = slices.DeleteFunc(chosen, func(s subject) bool { return all[s].weight < leastBusy })
	for _, s := range chosen[min(len(chosen), mostRows):] {
		if all[s].weight >= leastLost {
			snapshot.Unlisted++
		}
	}
	chosen = chosen[:min(len(chosen), mostRows)]
	err := t.explain(run, chosen, all)
	for _, s := range chosen {
		if row := all[s].row; row != nil && row.listed() {
			snapshot.Rows = append(snapshot.Rows, *row)
		} else if row != nil {
			snapshot.Quiet = append(snapshot.Quiet, *row)
		}
	}
	slices.SortFunc(snapshot.Rows, byTimeLost)
	return snapshot, err
}

func (t *Table) candidates(run *recording.Run, view View) map[subject]*candidate {
	loads, seconds := live.Loads(run, run.Slices, t.waits.in(run)), run.End().Seconds()
	all, units, young := map[subject]*candidate{}, map[string]string{}, map[recording.ThreadID]subject{}
	add := func(s subject, id recording.ThreadID) {
		leader, load := &run.Threads[id], cmp.Or(loads[id], &live.Load{})
		c := cmp.Or(all[s], &candidate{leaders: map[process]bool{}})
		if c.Add(load); c.busiest == nil || load.Weight(seconds) > c.most {
			c.busiest, c.most = leader, load.Weight(seconds)
		}
		c.leaders[process{leader.PID, leader.Start}], all[s] = true, c
	}
	for i := range run.Threads {
		id, leader := recording.ThreadID(i), &run.Threads[i]
		if leader.Outside || leader.Leader != id || fileproxy.IsChild(leader.Process) {
			continue
		}
		unit, known := units[leader.Cgroup]
		if !known {
			unit = owner.Of(leader.Cgroup)
			units[leader.Cgroup] = unit
		}
		brief := live.Younger(leader, live.ShortLife, run.End())
		switch load := loads[id]; {
		case unit != "" && unit != t.ownUnit && !view.ByProcess:
			add(subject{unit: unit}, id)
		case load == nil:
		case load.Server != "" && !view.ByProcess:
			add(subject{program: leader.Process, server: fmt.Sprint(" ", leader.Cgroup, " ", load.Server)}, id)
		case brief && leader.End != 0:
			add(subject{program: leader.Process}, id)
		case brief:
			young[id] = subject{program: leader.Process}
		case leader.End == 0 || leader.End > run.Slices[len(run.Slices)-1].Start || view.Past:
			add(subject{pid: leader.PID}, id)
		}
	}
	// One that is still young may be the next of its program to end.
	for id, program := range young {
		if all[program] == nil {
			program = subject{pid: run.Threads[id].PID}
		}
		add(program, id)
	}
	for _, c := range all {
		if c.weight = c.Weight(seconds); c.dormant() {
			c.weight = min(c.weight, leastLost)
		}
	}
	return all
}

// explain makes the rows. Where that takes long they take turns, though no slice goes unexplained.
func (t *Table) explain(run *recording.Run, chosen []subject, all map[subject]*candidate) error {
	// Most of a window is parked threads, which are thus gone through only once.
	followed := narrowed(run, func(leader *recording.Thread) bool {
		return slices.ContainsFunc(chosen, func(s subject) bool { return all[s].has(leader) })
	})
	for _, s := range chosen {
		if all[s].turns = mostTurns + 1; t.last[s] != nil && t.last[s].row != nil {
			all[s].row, all[s].turns = t.last[s].row, t.last[s].turns+1
		}
	}
	t.last = all
	began := time.Now()
	for _, s := range slices.SortedStableFunc(slices.Values(chosen), func(a, b subject) int { return all[b].turns - all[a].turns }) {
		if c := all[s]; c.turns > mostTurns || time.Since(began) < explainFor {
			row, err := rowOf(s, c, live.Pick(followed, c.has))
			if c.row, c.turns = row, 0; err != nil {
				return err
			}
		}
	}
	return nil
}

func rowOf(s subject, c *candidate, run *recording.Run) (row *Row, err error) {
	leader := c.busiest
	row = &Row{Key: s.key(), Name: leader.Process, PID: leader.PID, Cgroup: leader.Cgroup, Unit: owner.Of(leader.Cgroup), Dormant: c.dormant(), Recording: live.Alone(run)}
	if s.unit != "" {
		row.Name = cmp.Or(live.Label(leader, live.ContainerLabel), s.unit)
	}
	run.Target = row.Name
	if row.Report, err = analyze.Explain(row.Recording, analyze.Options{}); err != nil {
		return nil, err
	}
	row.Split, row.Roots = split(row.Report, run.Listens)
	if r := row.Report.Requests; r != nil {
		row.Requests = &Requests{Role: r.Role, Mean: r.Mean, Open: r.Open, Waiting: r.Waiting, Oldest: r.Oldest, Dormant: r.Dormant}
	}
	if row.WorkUnit = recording.UnitBytes; row.Report.Work.Source != "run" {
		row.Throughput, row.WorkUnit = row.Report.Throughput, row.Report.Work.Unit
	}
	if row.Requests != nil && row.Report.Requests.Count == 0 && row.WorkUnit == recording.UnitRequests {
		row.Throughput = 0 // the analysis counts the stuck ones, for want of others
	}
	return row, nil
}

func byTimeLost(a, b Row) int {
	if a.Dormant != b.Dormant {
		return map[bool]int{true: 1, false: -1}[a.Dormant]
	}
	return cmp.Or(cmp.Compare(max(b.Lost, b.RequestsLose), max(a.Lost, a.RequestsLose)), cmp.Compare(b.Running, a.Running), cmp.Compare(a.Key, b.Key))
}
