package path

import (
	"math"
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/analyze/internal/requests"
	"lull/recording"
)

// A Step is one task of a path, with its state at the tick. Its Span is nil where that is not known, or does not matter.
type Step struct {
	Thread recording.ThreadID
	Span   *recording.Span
	// Call is the call to another server that it waits for, and Queue where a request queues for it.
	Call  *requests.Request
	Queue Queue
	// Beyond is set in a last step that is no state of its thread.
	Beyond Beyond
}

// A Walker finds paths. It is not safe for concurrent use.
type Walker struct {
	*index.Run
	*Schedule
	// visited holds the number of the last walk that reached each thread.
	visited []uint32
	walks   uint32
	chains  chains
	sockets sockets
	// throws counts the choices that were left to chance.
	throws int
	// stopAtCalls is set during a walk that is of use only if it takes no call.
	stopAtCalls bool
}

// NewWalker prepares a run.
func NewWalker(r *index.Run) *Walker {
	w := &Walker{Run: r, Schedule: NewSchedule(r), visited: make([]uint32, len(r.Threads)), chains: newChains(r)}
	w.sockets = newSockets(w)
	return w
}

// Dice returns a number from 0 to 1 that is spread evenly over successive arguments.
func Dice(n int) float64 {
	_, fraction := math.Modf(float64(n) * math.Phi)
	return fraction
}

// throw is repeatable within a slice, and has no pattern that the order of walks could fall in with.
func (w *Walker) throw() float64 {
	w.throws++
	mixed := uint64(w.throws) * 0x9e3779b97f4a7c15
	return float64((mixed^mixed>>32)*0xbf58476d1ce4e5b9>>11) / (1 << 53)
}

// Walk appends the path from a thread at a tick of the slice last entered. Its last step has neither Span nor Beyond if the
// path is lost there. Lost events can make a cycle of waits, which no real schedule has, so the path is lost there too.
func (w *Walker) Walk(steps []Step, thread recording.ThreadID, tick time.Duration) []Step {
	return w.fromThread(steps, thread, tick, anyTime)
}

// anyTime lets a thread wait for a call, however old that is.
const anyTime = time.Duration(math.MinInt64)

// fromThread follows only calls that began at since or later. An older one was made for nothing that is waiting now.
func (w *Walker) fromThread(steps []Step, thread recording.ThreadID, tick, since time.Duration) []Step {
	first := len(steps)
	for w.walks++; ; {
		span := w.At(thread, tick)
		if w.visited[thread] == w.walks {
			span = nil
		}
		w.visited[thread], steps = w.walks, append(steps, Step{Thread: thread, Span: span})
		if call := w.awaitedCall(steps, thread, span, tick, since); call != nil {
			return w.fromCall(steps, call, tick)
		}
		if !w.leadsOn(span) {
			break
		}
		thread, since = w.next(&steps[len(steps)-1], tick, since)
	}
	// A kernel thread that was only waiting for work is no root: the hop before it is.
	for len(steps) > first+1 && w.isIdleHelper(steps[len(steps)-1]) {
		steps = steps[:len(steps)-1]
	}
	return steps
}

// EndedByTask reports whether some time is a wait that a task ended, or is spent behind the thread of the workload that did.
func EndedByTask(r *index.Run, state recording.State, wake recording.Wake, peer recording.ThreadID) bool {
	if state == recording.Handoff {
		return r.Inside(peer)
	}
	return state == recording.Blocked && wake == recording.WakeTask && peer != 0 && !r.Threads[peer].Profiler
}

func (w *Walker) leadsOn(span *recording.Span) bool {
	switch {
	case span == nil:
		return false
	case span.Via == recording.ViaRequest:
		return true
	case !EndedByTask(w.Run, span.State, span.Wake, span.Peer):
		return false
	case span.Via == recording.ViaSignal:
		// Processes of one program hand each other locks by signals. Any other signal only breaks a wait off.
		return w.Process(span.Peer) == w.Process(span.Thread) && span.Flags&recording.Stopped == 0
	case w.Threads[span.Thread].Role() == recording.RoleKernel && w.isParked(span):
		// Whoever hands a parked worker its next job need have nothing to do with the job that is awaited.
		return w.Threads[span.Peer].Role() != recording.RoleOutsider
	}
	return true
}

// AtWork reports whether a thread is running, ready to, or in a wait that keeps it from its work.
func (w *Walker) AtWork(span *recording.Span) bool {
	return span != nil && (span.State != recording.Blocked || w.Wait(new(TimeOf(span))).NonIdle)
}

// listens reports whether a thread is asleep where a message can wake it: in a receive, or in poll and its like.
func (w *Walker) listens(span *recording.Span) bool {
	if span == nil || span.State != recording.Blocked || span.Flags&(recording.Uninterruptible|recording.Stopped) != 0 {
		return false
	}
	wait := w.WaitAt(span.Stack)
	return wait.Kind == classify.Event || wait.Cause == cause.Network || span.Stack == 0 && span.Via != recording.ViaFork
}

func (w *Walker) isIdleHelper(step Step) bool {
	return w.Threads[step.Thread].Role() == recording.RoleKernel && (step.Span == nil || w.isParked(step.Span))
}

// isParked reports whether a kernel thread's span is a wait for work.
func (w *Walker) isParked(span *recording.Span) bool {
	if span.State != recording.Blocked || span.Flags&(recording.Uninterruptible|recording.IOWait) != 0 {
		return false
	}
	wait := w.WaitAt(span.Stack)
	return wait.Kind == classify.Event || !wait.Placed()
}
