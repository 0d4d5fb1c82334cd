package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/oncpu"
	"lull/analyze/internal/path"
	"lull/recording"
)

// totals is a Ledger in the making.
type totals struct {
	*Ledger
	run   *index.Run
	level capability.Capabilities
	cpu   *oncpu.Splitter
	// point is the slice's entry in the timeline, or nil.
	point map[cause.Cause]float64
	// batch has 1 in the place of the slice, if that was made of a window.
	batch   Batches
	stacks  map[place]int // into Stacks
	threads []*Thread
	// unsampled is the wall time that is split by its process's profile at the end, and pending lists its keys as they were met.
	unsampled map[place]*Stack
	pending   []place
	splits    map[*oncpu.Profile][]Part
	sleeps    []oncpu.Sleep // of the thread at hand
	// The machine's CPUs ran tasks for machineBusy seconds in a stretch of some length.
	machineBusy, length float64
	places
}

func newTotals(r *index.Run, walker *path.Walker, first, last int, level capability.Capabilities) *totals {
	t := &totals{
		Ledger: &Ledger{
			Causes: map[cause.Cause]float64{}, Wakers: map[index.Party]float64{}, Ahead: map[index.Party]float64{},
			Limits: map[recording.Limit]float64{}, Locks: map[Lock]float64{},
		},
		run: r, level: level, cpu: oncpu.New(r, first, last), stacks: map[place]int{}, places: newPlaces(r, walker),
		threads: make([]*Thread, len(r.Threads)), unsampled: map[place]*Stack{}, splits: map[*oncpu.Profile][]Part{},
	}
	for _, slice := range r.Slices[first:last] {
		t.length += slice.Length().Seconds()
		for _, count := range slice.Counts {
			if name := r.Series[count.Series].Name; name == recording.CPUUser || name == recording.CPUSystem {
				t.machineBusy += time.Duration(count.Value).Seconds()
			}
		}
	}
	return t
}

// add charges wall time to a cause.
func (t *totals) add(at place, seconds float64) {
	if seconds > 0 {
		t.addAt(at, &Stack{Seconds: 1, Batches: t.batch}, seconds)
		t.addToPoint(at, at.cause, seconds)
	}
}

// addAt adds the amounts of a stack, times a weight.
func (t *totals) addAt(at place, amounts *Stack, weight float64) {
	at.cause = t.level.Coarsen(at.cause)
	n, known := t.stacks[at]
	if !known {
		n = len(t.Stacks)
		t.stacks[at], t.Stacks = n, append(t.Stacks, t.describe(at))
	}
	t.Stacks[n].Seconds += amounts.Seconds * weight
	t.Stacks[n].Batches.Add(&amounts.Batches, weight)
}

func (t *totals) addToPoint(at place, c cause.Cause, seconds float64) {
	if t.point != nil && seconds > 0 {
		t.point[t.level.Coarsen(cmp.Or(at.edge.cause, c))] += seconds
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
func (t *totals) addRunning(thread *attribute.Thread, span *attribute.Time, from place) {
	factor, own := span.Wall/span.Seconds, thread.Chain == nil
	put := func(c cause.Cause, stack recording.StackID, seconds float64) {
		if seconds <= 0 {
			return
		}
		if own {
			t.addOwn(thread.ID, c, seconds)
		}
		at := from
		at.cause, at.stack = c, stack
		t.add(at, seconds*factor)
	}
	if span.Stack != 0 {
		put(t.run.RunningCause(span.Stack), span.Stack, span.Seconds)
	} else if rest := t.cpu.Split(thread.ID, span.Seconds, thread.Samples, t.sleeps, put); rest > 0 {
		t.addUnsampled(from, rest*factor)
		profile := &t.cpu.Profiles[from.process]
		if own {
			ledger := t.thread(thread.ID)
			ledger.unsampled, ledger.split = ledger.unsampled+rest, t.splitOf(profile)
		}
		for _, c := range profile.Order {
			t.addToPoint(from, c, rest*factor*profile.Causes[c]/profile.Samples)
		}
	}
}

// addAsProfile charges a wait for CPU time to what the process runs, which is seldom what the waiting thread does.
func (t *totals) addAsProfile(at place, seconds float64) {
	t.addToPoint(at, at.cause, seconds)
	at.stack, at.caller.object, at.caller.thread = 0, 0, ""
	t.addUnsampled(at, seconds)
}

func (t *totals) addUnsampled(at place, seconds float64) {
	if seconds <= 0 {
		return
	}
	if t.unsampled[at] == nil {
		t.unsampled[at], t.pending = &Stack{}, append(t.pending, at)
	}
	t.unsampled[at].Seconds += seconds
	t.unsampled[at].Batches.Add(&t.batch, seconds)
}

// splitOf returns how one second splits by a profile.
func (t *totals) splitOf(profile *oncpu.Profile) []Part {
	if t.splits[profile] == nil {
		for _, c := range profile.Order {
			t.splits[profile] = append(t.splits[profile], Part{t.level.Coarsen(c), profile.Causes[c] / profile.Samples})
		}
	}
	return t.splits[profile]
}

func (t *totals) finish() *Ledger {
	for process, profile := range t.cpu.Profiles {
		if !t.parties[process].Outside {
			t.Samples += profile.Samples
		}
	}
	for _, from := range t.pending {
		profile := &t.cpu.Profiles[from.process]
		for _, stack := range slices.Sorted(maps.Keys(profile.Stacks)) {
			at := from
			if at.stack = stack; at.cause != cause.Quota {
				at.cause = t.run.RunningCause(stack)
			}
			t.addAt(at, t.unsampled[from], profile.Stacks[stack]/profile.Samples)
		}
	}
	for _, stack := range t.Stacks {
		t.Causes[stack.Cause] += stack.Seconds
	}
	t.Threads = slices.DeleteFunc(t.threads, func(thread *Thread) bool { return thread == nil })
	return t.Ledger
}
