package governor

import (
	"maps"
	"math"
	"slices"
	"time"

	"lull/recording"
)

// A Snapshot is what a poll in a gap found the threads doing. It lacks those that still sleep as the window left them.
type Snapshot struct {
	At time.Duration
	// States have a Thread, a State, and for a sleep its Flags, Stack and Object. Any thread that is ready is Queued.
	States []recording.Span
}

// A mix gives a share of a slice to snapshots, in equal parts. The window is drawn out over the rest.
type mix struct {
	share     float64
	snapshots []Snapshot
}

const (
	// A window that is within leastOff of the counters, in CPUs, stands for its whole slice.
	leastOff = 0.02
	// Threads that come and go have no steady pace to hold a window against. They may take up to mostPassing of a CPU.
	mostPassing = 0.1
	// Snapshots have no requests. So they are of no use for afterLong slices once one has taken a good part of a window.
	longRequest, afterLong = shortestWindow / 2, 16
	// mostRemembered bounds the waits of one kind from which snapshots take their wakers.
	mostRemembered = 8
)

// mixIn corrects a window that fell into one phase of a workload that has several. The counters tell how many threads ran on
// average, and so how much of the slice the window cannot stand for. The snapshots on the other side of its mean tell what that was.
func (e *Estimator) mixIn(w *Window, threads map[recording.ThreadID]*thread, gap *recording.Slice) (m mix) {
	var seen, all, passing float64
	length := (gap.End - w.Start).Seconds()
	for _, t := range threads {
		if !t.steady {
			passing += (t.cpu + t.laterCPU).Seconds() / length
		} else {
			seen, all = seen+total(t.runs()).Seconds()/w.Length().Seconds(), all+t.running.Seconds()/length
		}
	}
	if math.Abs(all-seen) < leastOff || passing > mostPassing || e.longRequests > 0 {
		return mix{}
	}
	var mean float64
	for _, snapshot := range w.Snapshots {
		var running float64
		for _, state := range snapshot.States {
			if t := threads[state.Thread]; state.State == recording.Running && t != nil && t.steady {
				running++
			}
		}
		if (running-all)*(all-seen) >= 0 {
			m.snapshots, mean = append(m.snapshots, e.withWakers(snapshot)), mean+running
		}
	}
	if m.snapshots != nil {
		m.share = (all - seen) / (mean/float64(len(m.snapshots)) - seen)
	}
	return m
}

// A waitKind is what a snapshot's wait must share with one that was seen, to be taken to end alike.
type waitKind struct {
	thread  recording.ThreadID
	blocked bool
	stack   recording.StackID
}

func kindOf(span *recording.Span) waitKind {
	if span.State == recording.Blocked {
		return waitKind{span.Thread, true, span.Stack}
	}
	return waitKind{thread: span.Thread}
}

// remember takes what the hooks saw in a slice or a window.
func (e *Estimator) remember(slice *recording.Slice) {
	if e.Run.Machine { // its programs have no phases in common, so it gets no snapshots
		return
	}
	latest := map[waitKind][]recording.Span{}
	for _, span := range slice.Spans {
		if kind := kindOf(&span); span.State != recording.Running && span.Flags&recording.Open == 0 && len(latest[kind]) < mostRemembered {
			latest[kind] = append(latest[kind], span)
		}
	}
	maps.Copy(e.remembered, latest)
	maps.DeleteFunc(e.remembered, func(kind waitKind, _ []recording.Span) bool { return e.Run.Threads[kind.thread].End != 0 })
	e.longRequests = max(0, e.longRequests-1)
	for _, r := range slice.RequestSpans {
		if r.Length() >= longRequest && !e.Run.Threads[r.Thread].Outside {
			e.longRequests = afterLong
		}
	}
}

// withWakers gives each wait of a snapshot the end of one like it. A thread is only behind its waker while that runs.
func (e *Estimator) withWakers(snapshot Snapshot) Snapshot {
	states, running := slices.Clone(snapshot.States), map[recording.ThreadID]bool{}
	for _, state := range states {
		running[state.Thread] = state.State == recording.Running
	}
	for i := range states {
		if like := e.remembered[kindOf(&states[i])]; like != nil && states[i].State != recording.Running {
			if span := like[int(snapshot.At)%len(like)]; span.State != recording.Handoff || running[span.Peer] {
				states[i] = span
			}
		}
	}
	return Snapshot{snapshot.At, states}
}

// waits returns each thread's waits in the snapshots, for a slice of some length.
func (m mix) waits(length time.Duration) map[recording.ThreadID][]recording.Time {
	all := map[recording.ThreadID][]recording.Time{}
	for _, snapshot := range m.snapshots {
		each := scale(length, m.share/float64(len(m.snapshots)))
		for _, s := range snapshot.States {
			wait := recording.Time{Thread: s.Thread, State: s.State, Wake: s.Wake, Flags: s.Flags, Stack: s.Stack, Peer: s.Peer, Object: s.Object, Duration: each, Count: 1}
			if s.Length > 0 {
				wait.Count = uint32(min(max(1, each/max(1, time.Duration(3)<<min(s.Length, 60)/4)), math.MaxUint32))
			}
			if s.State != recording.Running {
				all[s.Thread] = append(all[s.Thread], wait)
			}
		}
	}
	return all
}
