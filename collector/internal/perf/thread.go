//go:build linux

package perf

import (
	"time"

	"lull/collector/internal/tally"
	"lull/recording"
)

// A process is a thread group of the workload.
type process struct {
	pid          int
	parent       *process // nil if that is no part of the workload
	name, cgroup string
	leader       recording.ThreadID
	launched     bool
	living       int    // threads
	end          uint64 // when the last of them exited, which is before it can be reaped
	// layout counts changes to its mappings, after which an address may mean something else.
	layout int
	// loading is set from an exec until the first mapping of the new program.
	loading bool
	inheritance
}

// A thread is one of the workload's or, with no process, one that ran ahead of such a thread.
type thread struct {
	pid, tid   int
	process    *process
	name       string
	id         recording.ThreadID // 0 until its first cut
	start, end uint64             // end is 0 while it lives
	exiting    bool
	kernel     bool

	interval
	cpu     int    // where it last ran
	leaving *stack // of the switch that is about to happen
	// open is set while the last slice's entry for the interval stands for it.
	open bool

	// What it did in this slice.
	totals   map[kind]*total
	samples  map[*stack]uint32
	activity tally.Counters

	// Its own account, to set against the scheduler's.
	arrivals      uint64
	ready, unread time.Duration // unread is CPU time since counters were read
	wakeDelay     time.Duration // ready time that its waits in this slice still hold
	counters      tally.Counters
	stale         bool // it has run since counters were read
	missing       bool // /proc lacked it at the last reading
}

// An interval is a stretch in one state. Blocked with no stack also stands for not known.
type interval struct {
	since uint64
	state recording.State
	flags recording.Flags
	stack *stack
	peer  *thread
	// guessed marks a thread that /proc called runnable, which may be on a CPU.
	guessed bool
}

// A kind is what like intervals share.
type kind struct {
	state recording.State
	flags recording.Flags
	stack *stack
	// For a wait, ready and peer say what the thread was behind once it was woken.
	ready recording.State
	peer  *thread
}

type total struct {
	count    uint32
	duration time.Duration
	// room weighs how much of a wait may have been ready time.
	room time.Duration
}

// book adds the current interval, up to a time, to the totals.
func (t *thread) book(at uint64, ready recording.State) (sum *total, length time.Duration) {
	at = max(at, t.since)
	key := kind{state: t.state, flags: t.flags, stack: t.stack, ready: ready, peer: t.peer}
	if t.open {
		key.flags |= recording.Resumed
		t.open = false
	}
	if sum = t.totals[key]; sum == nil {
		if t.totals == nil {
			t.totals = map[kind]*total{}
		}
		sum = &total{}
		t.totals[key] = sum
	}
	length = time.Duration(at - t.since)
	sum.duration += length
	switch t.state {
	case recording.Running:
		t.unread += length
	case recording.Queued:
		t.ready += length
	}
	t.since, t.stale = at, true
	return sum, length
}

// enter ends the current interval and starts another.
func (t *thread) enter(at uint64, next interval) {
	sum, _ := t.book(at, recording.Queued)
	sum.count++
	next.since = t.since
	t.interval = next
}

// foundRunning mends the state of a thread that is seen on a CPU.
func (t *thread) foundRunning(at uint64) {
	switch {
	case t.guessed:
		t.interval = interval{since: t.since, state: recording.Running}
	case t.state != recording.Running:
		t.forget()
		t.enter(at, interval{state: recording.Running})
	}
}

// forget makes the current interval unknown, because records of it are missing.
func (t *thread) forget() { t.interval = interval{since: t.since, state: recording.Blocked} }
