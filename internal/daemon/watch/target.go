//go:build linux

package watch

import (
	"strings"
	"time"

	"lull/analyze"
	"lull/collector"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/detect"
	"lull/internal/live"
	"lull/internal/locate"
	"lull/recording"
)

type target struct {
	spec    config.Target
	view    api.Target
	subject live.Subject
	// members lists the processes of a cgroup, a unit or a container, for the recorder to label.
	members  func() []int
	detector detect.Detector
	work     *work

	// now has the latest step's figures, and workers each process's work in it.
	now     figures
	workers map[int]float64
	// last is the latest analysis.
	last explanation

	lastWorked, lastIncident time.Time
	// stalled is an open episode in which clients were left waiting. What for shows only when they are woken.
	stalled *detect.Episode
}

// figures are a target's in one step.
type figures struct {
	live.Load
	seconds float64
	present bool
}

func newTarget(spec config.Target) *target {
	t := &target{spec: spec, work: newWork(spec.WorkCommand), view: api.Target{Name: spec.Name, State: api.Learning, Selector: "every process"}}
	has := live.ByLabel(live.TargetLabel, spec.Name)
	switch {
	case spec.Process != "":
		t.view.Selector, has = "process "+spec.Process, live.ByName(spec.Process)
	case spec.Unit != "":
		t.view.Selector, t.members = "unit "+spec.Unit, locate.Unit(spec.Unit).Members
	case spec.Container != "":
		t.view.Selector, t.members = "container "+spec.Container, locate.Container(spec.Container).Members
	case spec.Cgroup != "":
		t.view.Selector, t.members = "cgroup "+spec.Cgroup, func() []int {
			pids, _ := collector.CgroupMembers(spec.Cgroup) // it may yet be made
			return pids
		}
	default:
		return t
	}
	t.subject = live.Subject{Name: t.view.Selector, Has: has, Target: spec.Name}
	return t
}

// wary reports whether nobody has said that the target is a steady service.
func (t *target) wary() bool {
	return t.view.Program != "" || strings.HasPrefix(t.view.Name, api.PodPrefix)
}

// measure takes the target's figures from a step's processes. It reports whether the
// processes that did most of the last step's work have ended, with none born in their place.
func (t *target) measure(window *recording.Run, leaders []recording.ThreadID, loads map[recording.ThreadID]*live.Load) (finished bool) {
	var before, goesOn float64
	for _, work := range t.workers {
		before += work
	}
	workers, born := map[int]float64{}, false
	t.now = figures{seconds: window.End().Seconds()}
	for _, id := range leaders {
		leader := &window.Threads[id]
		if t.subject.Has != nil && !t.subject.Has(leader) {
			continue
		}
		if t.now.present, born = true, born || leader.Start > 0; leader.End == 0 {
			goesOn += t.workers[leader.PID]
		}
		if load := loads[id]; load != nil {
			t.now.Add(load)
			workers[leader.PID] += workOf(load)
		}
	}
	t.workers = workers
	// A cgroup's processes belong together, but a name is shared by chance.
	return t.spec.Process != "" && goesOn < before/2 && !born
}

// shown completes the target's view with a report of its latest step.
func (t *target) shown(report *analyze.Report) api.Target {
	view := t.view
	view.Ledger = append([]analyze.Entry{}, report.Ledger...)
	view.Throughput, view.Baseline = view.Throughput*t.last.counted(), view.Baseline*t.last.counted()
	if r := report.Requests; view.Work != nil && r != nil {
		view.Work = new(*view.Work)
		// The analysis tells a stuck request from a long poll, and counts it with its time so far.
		if view.Work.Waiting = r.Waiting; r.Waiting > 0 {
			view.Work.Mean = r.Mean
		}
	}
	return view
}
