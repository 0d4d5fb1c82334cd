//go:build linux

package watch

import (
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/detect"
	"lull/internal/daemon/flight"
	"lull/internal/locate"
	"lull/internal/surroundings"
	"lull/recording"
)

type target struct {
	spec config.Target
	view api.Target
	// selector is nil for the machine, whose surroundings the collector describes.
	selector     selector
	surroundings *surroundings.Surroundings
	detector     detect.Detector
	lastWorked   time.Time
	work         *work
	// good is the window, goodSpan, that the target was last compared with.
	good     flight.Clip
	goodSpan detect.Span
	// stalled is the bad window of an open episode in which clients were left waiting. What for shows only when they are woken.
	stalled *detect.Episode
}

func newTarget(spec config.Target) *target {
	t := &target{spec: spec, work: newWork(spec.WorkCommand), view: api.Target{Name: spec.Name, State: api.Learning, Ledger: []analyze.Entry{}}}
	switch {
	case spec.Process != "":
		t.view.Selector, t.selector = "process "+spec.Process, byName{name: spec.Process}
	case spec.Unit != "":
		t.view.Selector, t.selector = "unit "+spec.Unit, newByGroup(locate.Unit(spec.Unit).Members)
	case spec.Container != "":
		t.view.Selector, t.selector = "container "+spec.Container, newByGroup(locate.Container(spec.Container).Members)
	case spec.Cgroup != "":
		t.view.Selector, t.selector = "cgroup "+spec.Cgroup, newByGroup(cgroupMembers(spec.Cgroup))
	default:
		t.view.Selector = "every process"
	}
	return t
}

// take follows one slice of the machine.
func (t *target) take(run *recording.Run, slice *recording.Slice) {
	if t.selector == nil {
		return
	}
	t.selector.take(run, slice)
	t.work.take(slice)
	t.look(run, slice)
	t.surroundings.Cut(run, slice, t.selector.has)
}

// look finds the surroundings, unless they are known. Their counters start now.
func (t *target) look(run *recording.Run, latest *recording.Slice) {
	if t.selector != nil && t.surroundings == nil {
		t.surroundings = surroundings.Find(run, latest, t.selector.has)
	}
}

// pick returns the target's part of a window of the machine.
func (t *target) pick(machine *recording.Run) *recording.Run {
	if t.selector == nil {
		return machine
	}
	window := t.surroundings.Pick(machine, t.selector.has)
	window.Target = t.view.Selector
	t.work.declare(window)
	return window
}

func (t *target) endStep() {
	t.surroundings.Close()
	t.surroundings = nil
	if t.selector != nil {
		t.selector.endStep()
	}
}

func (t *target) event(outcome string) Event {
	event := Event{Key: t.view.Name, Target: t.view.Name, Program: t.view.Program, Outcome: outcome}
	if event.Program != "" {
		event.Target = api.Machine
	}
	return event
}
