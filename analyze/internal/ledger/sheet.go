package ledger

import (
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/recording"
)

// A class groups a thread's items by how others inherit them.
type class uint8

const (
	running class = iota // split by samples when it is booked
	active               // the rest of the time on a CPU, and ready time
	handoff              // ready behind the thread of the workload that woke it
	waiting              // blocked, and not followed
	onPeer               // blocked on a thread of the workload
	classes
)

// An item is a thread's own time under one cause.
type item struct {
	class class
	cause cause.Cause
	stack recording.StackID
	peer  recording.ThreadID
	// yields marks a wait for a child, or on a pipe that cannot be followed. See spread.
	yields        bool
	seconds, busy float64     // busy is the part in which the peer was not blocked
	sleeps        float64     // the number of waits that ended
	own           cause.Cause // replaces cause in the thread's own ledger, if it is set
	edge          *edge
}

// A sheet is one thread's time in one slice.
type sheet struct {
	thread     recording.ThreadID
	start, end time.Duration
	rate       float64
	parked     bool
	items      []item
	samples    []recording.Sample
	seconds    [classes]float64
	yields     float64

	// charge is the thread's part of the slice, as a worker.
	charge float64
	// factor is the wall time that each second of a class stands for.
	factor [classes]float64
	// yieldFactor corrects it, downwards, for the waits that yielded.
	yieldFactor float64
	inflow      float64
}

func (s *sheet) add(it item) {
	if it.seconds <= 0 {
		return
	}
	s.items = append(s.items, it)
	s.seconds[it.class] += it.seconds
	if it.yields {
		s.yields += it.seconds
	}
}

// addSplit gives a share of an item to another cause.
func (s *sheet) addSplit(it item, share float64, other cause.Cause) {
	if share > 0 {
		s.add(item{class: max(it.class, active), cause: other, stack: it.stack, seconds: it.seconds * share})
		it.seconds *= 1 - share
	}
	s.add(it)
}

func (s *sheet) total() (sum float64) {
	for _, seconds := range s.seconds {
		sum += seconds
	}
	return sum
}

// close books what is missing from the thread's life as unknown.
func (s *sheet) close() {
	const rounding = 0.001
	life := (s.end - s.start).Seconds()
	if missing := life - s.total(); missing > rounding*life {
		s.add(item{class: waiting, cause: cause.Unknown, seconds: missing})
	}
}

// enter adds a recorded time to its thread's sheet.
func (b *builder) enter(s *sheet, t *recording.Time) {
	it := item{class: active, seconds: t.Duration.Seconds()}
	switch t.State {
	case recording.Running:
		it.class, it.stack = running, t.Stack
		s.addSplit(it, b.holds.steal.at(b.slice), cause.Steal)
	case recording.Interrupted:
		it.cause = cause.IRQ
		s.add(it)
	case recording.Sampling:
		it.cause = cause.Profiler
		s.add(it)
	case recording.Blocked:
		it.sleeps = float64(t.Count)
		b.enterWait(s, t, it)
	case recording.Handoff:
		b.enterHandoff(s, t, it)
	default:
		b.enterReady(s, t, it)
	}
}

func (b *builder) enterWait(s *sheet, t *recording.Time, it item) {
	wait := b.Wait(t)
	it.class, it.cause, it.stack = waiting, wait.Cause, t.Stack
	it.yields = wait.Kind == classify.Child || wait.Cause == cause.Pipe && !b.grain.Wakers
	if b.grain.Wakers && it.cause != cause.Profiler {
		it.peer = t.Peer
	}
	switch {
	case wait.OnPeer && b.grain.Wakers:
		it.class, it.busy = onPeer, min(t.PeerBusy, t.Duration).Seconds()
		b.addOnPeer(s, it)
	case heldByReadLimit(it.cause):
		s.addSplit(it, b.holds.read.at(b.slice), cause.IOLimit)
	case heldByWriteLimit(it.cause):
		s.addSplit(it, b.holds.write.at(b.slice), cause.IOLimit)
	default:
		s.add(it)
	}
}

// enterHandoff treats the moment that a waker takes to leave the CPU as the tail of the wait.
func (b *builder) enterHandoff(s *sheet, t *recording.Time, it item) {
	const longestTail = 100 * time.Microsecond
	switch {
	case !b.grain.Wakers:
		b.enterReady(s, t, it)
	case b.inside(t.Peer):
		it.class, it.cause, it.peer = handoff, cause.RunQueue, t.Peer
		s.add(it)
	case mean(t) < longestTail && !b.Threads[t.Peer].Profiler:
		tail := *t
		if t.Wake != recording.WakeTask {
			tail.Peer = 0
		}
		b.enterWait(s, &tail, it)
	default:
		b.enterReady(s, t, it)
	}
}

func (b *builder) enterReady(s *sheet, t *recording.Time, it item) {
	it.cause, it.peer, it.stack = cause.RunQueue, t.Peer, t.Stack
	switch {
	case !b.grain.Wakers:
	case t.State == recording.Waking:
		it.cause = cause.Wakeup
	case b.Threads[t.Peer].Profiler:
		ours := it.seconds * b.holds.recorder.at(b.slice)
		s.add(item{class: active, cause: cause.Profiler, own: cause.RunQueue, stack: t.Stack, seconds: ours})
		it.seconds, it.peer = it.seconds-ours, 0
	}
	if switching := min(it.seconds, b.holds.arrival.at(b.slice)*arrivalRoom(t)); switching > 0 {
		s.add(item{class: active, cause: cause.Sched, stack: t.Stack, seconds: switching})
		it.seconds -= switching
	}
	share := 0.0
	if mayBeThrottled(t) {
		share = b.holds.quota.at(b.slice)
	}
	s.addSplit(it, share, cause.Quota)
}
