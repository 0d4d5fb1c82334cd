package attribute

import (
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/recording"
)

const longestTail = 100 * time.Microsecond // a waker that is leaving the CPU has done so by then

// enter adds a recorded time to its Thread.
func (a *Attributor) enter(s *Thread, t *recording.Time) {
	first := len(s.Spans)
	a.enterState(s, t)
	for i := first; i < len(s.Spans); i++ {
		s.Spans[i].Object, s.Spans[i].endedByTask = t.Object, a.endedByTask(t)
	}
	if t.Flags&recording.Open != 0 {
		s.open = t
	}
}

func (a *Attributor) enterState(s *Thread, t *recording.Time) {
	span := Span{class: active, Seconds: t.Duration.Seconds()}
	switch t.State {
	case recording.Running:
		span.class, span.Stack, s.occupied = running, t.Stack, s.occupied+span.Seconds
		s.addSplit(span, a.shares.Of(s.ID).Steal(a.slice), cause.Steal)
	case recording.Interrupted:
		span.Cause = cause.IRQ
		s.add(span)
	case recording.Sampling:
		span.Cause = cause.Profiler
		s.add(span)
	case recording.Blocked:
		span.Sleeps = float64(t.Count)
		a.enterWait(s, t, span)
	case recording.Handoff:
		a.enterHandoff(s, t, span)
	default:
		a.enterReady(s, t, span)
	}
}

func (a *Attributor) enterWait(s *Thread, t *recording.Time, span Span) {
	wait := a.Wait(t)
	span.class, span.Cause, span.Stack = waiting, wait.Cause, t.Stack
	if wait.Imposed {
		s.occupied += span.Seconds
	}
	blindPipe := wait.Cause == cause.Pipe && !a.wakers
	span.yields = wait.Kind == classify.Child || blindPipe
	if a.wakers && span.Cause != cause.Profiler {
		span.Peer = t.Peer
	}
	if wait.OnPeer && a.wakers {
		span.class, span.busy = onPeer, min(t.PeerBusy, t.Duration).Seconds()
		a.addOnPeer(s, span)
	} else {
		s.addSplit(span, a.shares.Of(s.ID).IOLimit(a.slice, span.Cause), cause.IOLimit)
	}
}

// enterHandoff treats the moment that a waker takes to leave the CPU as the tail of the wait.
func (a *Attributor) enterHandoff(s *Thread, t *recording.Time, span Span) {
	switch {
	case !a.wakers:
		a.enterReady(s, t, span)
	case a.Inside(t.Peer):
		span.class, span.Cause, span.Peer = handoff, cause.RunQueue, t.Peer
		s.add(span)
	case index.MeanLength(t) < longestTail && !a.Threads[t.Peer].Profiler:
		tail := *t
		if span.Tail = t.Wake == recording.WakeTask; !span.Tail {
			tail.Peer = 0
		}
		a.enterWait(s, &tail, span)
	default:
		a.enterReady(s, t, span)
	}
}

func (a *Attributor) enterReady(s *Thread, t *recording.Time, span Span) {
	span.Cause, span.Peer, span.Stack = cause.RunQueue, t.Peer, t.Stack
	quota := a.shares.Of(s.ID).Quota(a.slice, t)
	switch {
	case !a.wakers:
	case t.State == recording.Waking:
		span.Cause = cause.Wakeup
	case a.Threads[t.Peer].Profiler:
		// Whoever runs last before a throttle ends has not held the thread up.
		ours := span.Seconds * min(a.shares.Recorder(a.slice), 1-quota)
		quota = min(1, quota*span.Seconds/max(span.Seconds-ours, 1e-12))
		s.add(Span{class: active, Cause: cause.Profiler, Own: cause.RunQueue, Stack: t.Stack, Seconds: ours})
		span.Seconds, span.Peer = span.Seconds-ours, 0
	}
	if switching := min(span.Seconds, a.shares.Of(s.ID).Switching(a.slice, t)); switching > 0 {
		s.add(Span{class: active, Cause: cause.Sched, Stack: t.Stack, Seconds: switching})
		span.Seconds -= switching
	}
	s.addSplit(span, quota, cause.Quota)
}

// addOnPeer adds a wait for a peer. The part from before the peer was born is a wait
// for whoever started it, as when a script sleeps between the commands that feed a pipe.
func (a *Attributor) addOnPeer(s *Thread, span Span) {
	slice := &a.Slices[a.slice]
	for {
		parent := a.Parent(span.Peer)
		if parent == 0 || parent == s.ID || a.Threads[span.Peer].Start <= slice.Start {
			break
		}
		start, end := a.Life(span.Peer, slice.Start, slice.End)
		own := span
		own.Seconds = min(span.Seconds, (end - start).Seconds())
		own.busy = min(span.busy, own.Seconds)
		s.add(own)
		span.Peer, span.Seconds, span.busy, span.Sleeps = parent, span.Seconds-own.Seconds, 0, 0
	}
	s.add(span)
}
