package ledger

import (
	"maps"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/oncpu"
	"lull/recording"
)

// totals is a Ledger in the making.
type totals struct {
	*Ledger
	run   *index.Run
	level capability.Capabilities
	cpu   *oncpu.Splitter
	// point is the slice's entry in the timeline, or nil.
	point   map[cause.Cause]float64
	places  map[place]int // into Stacks
	frames  map[recording.StackID][]recording.Frame
	threads []*Thread
	// unsampled is the wall time, by process, that is split by the process's profile at the end.
	unsampled []float64
	sleeps    []oncpu.Sleep // of the thread at hand
}

type place struct {
	cause   cause.Cause
	process int32
	stack   recording.StackID
}

func newTotals(r *index.Run, first, last int, level capability.Capabilities) *totals {
	return &totals{
		Ledger: &Ledger{Causes: map[cause.Cause]float64{}, Links: map[Link]float64{}, Ahead: map[index.Party]float64{}, Limits: map[recording.Limit]float64{}},
		run:    r, level: level, cpu: oncpu.New(r, first, last), places: map[place]int{}, frames: map[recording.StackID][]recording.Frame{},
		threads: make([]*Thread, len(r.Threads)), unsampled: make([]float64, len(r.ProcessNames)),
	}
}

// add charges wall time to a cause.
func (t *totals) add(thread recording.ThreadID, c cause.Cause, stack recording.StackID, seconds float64) {
	if seconds > 0 {
		t.addAt(place{c, t.run.ProcessIDs[thread], stack}, seconds)
		t.addToPoint(c, seconds)
	}
}

func (t *totals) addAt(at place, seconds float64) {
	at.cause = t.level.Coarsen(at.cause)
	n, known := t.places[at]
	if !known {
		if t.frames[at.stack] == nil {
			t.frames[at.stack] = index.StackFrames(t.run.Run, at.stack)
		}
		n = len(t.Stacks)
		t.places[at], t.Stacks = n, append(t.Stacks, Stack{Cause: at.cause, Process: t.run.ProcessNames[at.process], Frames: t.frames[at.stack]})
	}
	t.Stacks[n].Seconds += seconds
}

func (t *totals) addToPoint(c cause.Cause, seconds float64) {
	if t.point != nil && seconds > 0 {
		t.point[t.level.Coarsen(c)] += seconds
	}
}

func (t *totals) thread(id recording.ThreadID) *Thread {
	if t.threads[id] == nil {
		t.threads[id] = &Thread{Thread: &t.run.Threads[id]}
	}
	return t.threads[id]
}

// addOwn adds to a thread's own ledger.
func (t *totals) addOwn(id recording.ThreadID, c cause.Cause, seconds float64) {
	t.thread(id).addOwn(t.level.Coarsen(c), seconds)
}

// addRunning splits running time by stack, in the ledger and in the thread's own.
func (t *totals) addRunning(thread *attribute.Thread, span *attribute.Span) {
	factor := span.Wall / span.Seconds
	put := func(c cause.Cause, stack recording.StackID, seconds float64) {
		if seconds > 0 {
			t.addOwn(thread.ID, c, seconds)
			t.add(thread.ID, c, stack, seconds*factor)
		}
	}
	if span.Stack != 0 {
		put(t.run.RunningCause(span.Stack), span.Stack, span.Seconds)
	} else if rest := t.cpu.Split(thread.ID, span.Seconds, thread.Samples, t.sleeps, put); rest > 0 {
		process := t.run.ProcessIDs[thread.ID]
		t.unsampled[process] += rest * factor
		profile := &t.cpu.Profiles[process]
		for _, c := range profile.Order {
			t.addOwn(thread.ID, c, rest*profile.Causes[c]/profile.Samples)
			t.addToPoint(c, rest*factor*profile.Causes[c]/profile.Samples)
		}
	}
}

func (t *totals) finish() *Ledger {
	for process, profile := range t.cpu.Profiles {
		if t.Samples += profile.Samples; t.unsampled[process] <= 0 {
			continue
		}
		for _, stack := range slices.Sorted(maps.Keys(profile.Stacks)) {
			t.addAt(place{t.run.RunningCause(stack), int32(process), stack}, t.unsampled[process]*profile.Stacks[stack]/profile.Samples)
		}
	}
	for _, stack := range t.Stacks {
		t.Causes[stack.Cause] += stack.Seconds
	}
	for _, thread := range t.threads {
		if thread != nil {
			t.Threads = append(t.Threads, *thread)
		}
	}
	return t.Ledger
}
