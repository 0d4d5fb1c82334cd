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
	if t.Peer != 0 && len(s.Spans) == first+1 && a.joins(s.Spans[max(0, first-recentSpans):first], s.Spans[first]) {
		s.Spans = s.Spans[:first]
	}
}

// recentSpans is how far back a span looks for its like.
const recentSpans = 16

// joins adds a span to one that differs only in which task of a program its peer is, if there is one. A parent would have one for each child.
func (a *Attributor) joins(earlier []Span, span Span) bool {
	for i := range earlier {
		like := span
		like.Peer, like.Seconds, like.Sleeps = earlier[i].Peer, earlier[i].Seconds, earlier[i].Sleeps
		if like == earlier[i] && like.Peer != 0 && span.Peer != 0 && a.ProcessIDs[like.Peer] == a.ProcessIDs[span.Peer] && a.Party(like.Peer) == a.Party(span.Peer) {
			earlier[i].Seconds, earlier[i].Sleeps = like.Seconds+span.Seconds, like.Sleeps+span.Sleeps
			return true
		}
	}
	return false
}

func (a *Attributor) enterState(s *Thread, t *recording.Time) {
	span := Span{AtWork: true, Seconds: t.Duration.Seconds()}
	switch t.State {
	case recording.Running:
		span.Stack = t.Stack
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
	span.Cause, span.Stack, span.AtWork = wait.Cause, t.Stack, wait.Imposed
	span.yields = wait.Kind == classify.Child || wait.Cause == cause.Pipe && a.walker == nil
	if a.wakers && span.Cause != cause.Profiler {
		span.Peer = t.Peer
	}
	if wait.OnPeer && a.wakers {
		s.add(span)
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
		span.Cause, span.Peer = cause.RunQueue, t.Peer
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
		s.add(Span{AtWork: true, Cause: cause.Profiler, Own: cause.RunQueue, Stack: t.Stack, Seconds: ours})
		span.Seconds, span.Peer = span.Seconds-ours, 0
	}
	if switching := min(span.Seconds, a.shares.Of(s.ID).Switching(a.slice, t)); switching > 0 {
		s.add(Span{AtWork: true, Cause: cause.Sched, Stack: t.Stack, Seconds: switching})
		span.Seconds -= switching
	}
	s.addSplit(span, quota, cause.Quota)
}
