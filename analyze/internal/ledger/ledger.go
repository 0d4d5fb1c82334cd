// Package ledger takes a stretch of a run, and gives its wall time split by cause, stack and thread.
//
// It only adds up: the packages index, interference and attribute say which spans of time count,
// and oncpu what ran in them. Every second goes through one function, so causes and stacks both
// sum to the wall time. Imported data has no threads, and is split as finely as its source allows.
package ledger

import (
	"fmt"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/path"
	"lull/recording"
)

// A Ledger is the ledger of a stretch of a run, with the figures that arise on the way. Times are in seconds.
type Ledger struct {
	Wall float64
	// Causes and Stacks each sum to Wall.
	Causes map[cause.Cause]float64
	Stacks []Stack
	// Threads holds every thread that lived in the stretch, in order of birth.
	Threads []*Thread
	// OfRequests is true if the Stacks split the time for which requests were open, scaled to Wall.
	OfRequests bool
	// Wakers sums the threads' own waits by the process that ended them, on the path or not.
	Wakers map[index.Party]float64
	// Ahead splits ready.runqueue by who had the CPU, where that is known.
	Ahead map[index.Party]float64
	// Limits says how much wall time each limit on CPU or I/O held.
	Limits map[recording.Limit]float64
	// Locks sums the threads' own waits on locks for other threads of the workload, on the path or not.
	Locks map[Lock]float64
	// Timeline has the ledger of each slice, if it was asked for. With OfRequests, it sums to their time in the slice.
	Timeline []map[cause.Cause]float64

	// Workers is the number of equal threads that would share the work as evenly.
	Workers float64
	// Running is summed over threads, and OnCPU is the most wall time that this can have covered.
	Running, OnCPU float64
	Samples        float64
	// Wakeups counts the wake-ups of idle CPUs, which took WakeupTime in all.
	Wakeups, WakeupTime float64
}

// A Stack is the wall time of one cause at one stack of a process.
type Stack struct {
	Cause   cause.Cause
	Process string
	Frames  []recording.Frame
	Seconds float64
	// Calls is the call count from an imported profile, or 0.
	Calls float64
	// End is nil for imported data.
	End *End
	// Root is the key of the root that it went to, once the roots have been found.
	Root string
	// Batches splits the part of Seconds that was estimated from windows.
	Batches Batches
}

// Batches holds seconds by the slice that they are of. The slices that were made of windows are dealt to them in turn.
type Batches [8]float32

// Add adds more, times a weight.
func (b *Batches) Add(more *Batches, weight float64) {
	for i, seconds := range more {
		b[i] += seconds * float32(weight)
	}
}

// Scaled returns the stack with all its amounts multiplied.
func (s Stack) Scaled(by float64) Stack {
	s.Seconds, s.Calls = s.Seconds*by, s.Calls*by
	s.Batches.Add(&s.Batches, by-1)
	return s
}

// An End is where the path of some time ends. Without ticks, that is the thread which was charged.
type End struct {
	Chain  *path.Chain
	Cause  cause.Cause
	Frames []recording.Frame
	// Lost is true if the state of the last task is not known.
	Lost bool
	// Idle is true for a wait in which a task with nothing to do would be too, with no lock on the way, and where there is no task.
	Idle bool
	// Crowded is true for a wait for a CPU that the same program had. Cause and Frames are then of what it ran.
	Crowded bool
	// Beyond is set if the path ends in no state of the last task.
	Beyond path.Beyond
	// Caller made the last call on the path, to Server.
	Caller path.Task
	Server recording.Object
	// Lock is the stack of the first wait for another thread of the same program.
	Lock []recording.Frame
	// Thread, Call and Object are the name, the stack and the object of the last task that is a program.
	Thread string
	Call   []recording.Frame
	Object recording.Object
	// Outsider names that program, if it is no part of the workload. PID is set for such a process, and for one with a Title.
	Outsider, Title string
	PID             int
	// Limit is the one that held it, where that is known. Ahead had the CPU, or ended a wait that could not be followed.
	Limit recording.Limit
	Ahead index.Party
}

// A Lock is the waits of one process on one lock, as far as locks can be told apart.
type Lock struct {
	Process, Object string
	// Futex is true for what may as well be a condition.
	Futex bool
}

// Key orders locks of equal length.
func (l Lock) Key() string { return fmt.Sprint(l) }

// A Thread is one thread's own time, with no wait followed, and its charge as a worker.
type Thread struct {
	*recording.Thread
	Charge float64
	own    []Part
	// unsampled is running time that splits as its process's does. Most short-lived threads have little else, so they share that split.
	unsampled float64
	split     []Part
}

// Own returns the thread's time by cause.
func (t Thread) Own() []Part {
	t.own = slices.Clone(t.own)
	for _, share := range t.split {
		t.addOwn(share.Cause, t.unsampled*share.Seconds)
	}
	return t.own
}

// A Part is some time under one cause.
type Part struct {
	Cause   cause.Cause
	Seconds float64
}

func (t *Thread) addOwn(c cause.Cause, seconds float64) {
	for i := range t.own {
		if t.own[i].Cause == c {
			t.own[i].Seconds += seconds
			return
		}
	}
	t.own = append(t.own, Part{c, seconds})
}

// ScaleToWall makes the stacks sum to the wall time again.
func (l *Ledger) ScaleToWall() {
	var sum float64
	for _, stack := range l.Stacks {
		sum += stack.Seconds
	}
	clear(l.Causes)
	for i := range l.Stacks {
		l.Stacks[i] = l.Stacks[i].Scaled(l.Wall / sum)
		l.Causes[l.Stacks[i].Cause] += l.Stacks[i].Seconds
	}
	for party := range l.Ahead {
		l.Ahead[party] *= l.Wall / sum
	}
	for limit := range l.Limits {
		l.Limits[limit] *= l.Wall / sum
	}
}

// Merge adds together the causes that a level cannot tell apart.
func (l *Ledger) Merge(level capability.Capabilities) {
	clear(l.Causes)
	for i := range l.Stacks {
		stack := &l.Stacks[i]
		if stack.Cause = level.Coarsen(stack.Cause); stack.End != nil {
			stack.End.Cause = level.Coarsen(stack.End.Cause)
		}
		l.Causes[stack.Cause] += stack.Seconds
	}
}
