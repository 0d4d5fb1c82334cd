package path

import (
	"time"

	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/recording"
)

// A Step is one task of a path, with its state at the tick. Only the last step's Span can be nil.
type Step struct {
	Thread recording.ThreadID
	Span   *recording.Span
}

// A Walker finds paths. It is not safe for concurrent use.
type Walker struct {
	*index.Run
	*Schedule
	// visited holds the number of the last walk that reached each thread.
	visited []uint32
	walks   uint32
	chains  chains
}

// NewWalker prepares a run.
func NewWalker(r *index.Run) *Walker {
	return &Walker{Run: r, Schedule: NewSchedule(r.Run), visited: make([]uint32, len(r.Threads)), chains: newChains(r)}
}

// Walk appends the path from a thread at a tick. Its last step has no Span if the path is lost there.
// Lost events can make a cycle of waits, which no real schedule has, so the path is lost there too.
func (w *Walker) Walk(steps []Step, thread recording.ThreadID, tick time.Duration) []Step {
	first := len(steps)
	for w.walks++; ; {
		span := w.At(thread, tick)
		if w.visited[thread] == w.walks {
			span = nil
		}
		w.visited[thread], steps = w.walks, append(steps, Step{thread, span})
		if !w.leadsOn(span) {
			break
		}
		thread = span.Peer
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

// QueuesForLock reports whether a thread is waiting at a tick for a lock that another task then hands it.
func (w *Walker) QueuesForLock(thread recording.ThreadID, tick time.Duration) bool {
	span := w.At(thread, tick)
	return w.leadsOn(span) && w.hop(span) == HopLock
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
