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
	first := len(s.Times)
	a.enterState(s, t)
	for i := first; i < len(s.Times); i++ {
		s.Times[i].Object, s.Times[i].endedByTask = t.Object, a.endedByTask(t)
	}
	if t.Peer != 0 && len(s.Times) == first+1 && a.joins(s.Times[max(0, first-recentTimes):first], s.Times[first]) {
		s.Times = s.Times[:first]
	}
}

// recentTimes is how far back a time looks for its like.
const recentTimes = 16

// joins adds a time to one that differs only in which task of a program its peer is, if there is one. A parent would have one for each child.
func (a *Attributor) joins(earlier []Time, spent Time) bool {
	for i := range earlier {
		like := spent
		like.Peer, like.Seconds, like.Sleeps = earlier[i].Peer, earlier[i].Seconds, earlier[i].Sleeps
		if like == earlier[i] && like.Peer != 0 && spent.Peer != 0 && a.ProcessIDs[like.Peer] == a.ProcessIDs[spent.Peer] && a.Party(like.Peer) == a.Party(spent.Peer) {
			earlier[i].Seconds, earlier[i].Sleeps = like.Seconds+spent.Seconds, like.Sleeps+spent.Sleeps
			return true
		}
	}
	return false
}

func (a *Attributor) enterState(s *Thread, t *recording.Time) {
	spent := Time{AtWork: true, Seconds: t.Duration.Seconds()}
	switch t.State {
	case recording.Running:
		spent.Stack = t.Stack
		s.addSplit(spent, a.shares.Of(s.ID).Steal(a.slice), cause.Steal)
	case recording.Interrupted:
		spent.Cause = cause.IRQ
		s.add(spent)
	case recording.Sampling:
		spent.Cause = cause.Profiler
		s.add(spent)
	case recording.Blocked:
		spent.Sleeps = float64(t.Count)
		a.enterWait(s, t, spent)
	case recording.Handoff:
		a.enterHandoff(s, t, spent)
	default:
		a.enterReady(s, t, spent)
	}
}

func (a *Attributor) enterWait(s *Thread, t *recording.Time, spent Time) {
	wait := a.Wait(t)
	spent.Cause, spent.Stack, spent.AtWork = wait.Cause, t.Stack, wait.NonIdle
	spent.forOther = wait.Kind == classify.Child || wait.Cause == cause.Pipe && a.walker == nil
	if a.wakers && spent.Cause != cause.Profiler {
		spent.Peer = t.Peer
	}
	if wait.OnPeer && a.wakers {
		s.add(spent)
	} else {
		s.addSplit(spent, a.shares.Of(s.ID).IOLimit(a.slice, spent.Cause), cause.IOLimit)
	}
}

// enterHandoff treats the moment that a waker takes to leave the CPU as the tail of the wait.
func (a *Attributor) enterHandoff(s *Thread, t *recording.Time, spent Time) {
	switch {
	case !a.wakers:
		a.enterReady(s, t, spent)
	case a.Inside(t.Peer):
		spent.Cause, spent.Peer = cause.RunQueue, t.Peer
		s.add(spent)
	case index.MeanLength(t) < longestTail && !a.Threads[t.Peer].Profiler:
		tail := *t
		if spent.Tail = t.Wake == recording.WakeTask; !spent.Tail {
			tail.Peer = 0
		}
		a.enterWait(s, &tail, spent)
	default:
		a.enterReady(s, t, spent)
	}
}

func (a *Attributor) enterReady(s *Thread, t *recording.Time, spent Time) {
	spent.Cause, spent.Peer, spent.Stack = cause.RunQueue, t.Peer, t.Stack
	quota := a.shares.Of(s.ID).Quota(a.slice, t)
	switch {
	case !a.wakers:
	case t.State == recording.Waking:
		spent.Cause = cause.Wakeup
	case a.Threads[t.Peer].Profiler:
		// Whoever runs last before a throttle ends has not held the thread up.
		ours := spent.Seconds * min(a.shares.Recorder(a.slice), 1-quota)
		quota = min(1, quota*spent.Seconds/max(spent.Seconds-ours, 1e-12))
		s.add(Time{AtWork: true, Cause: cause.Profiler, Own: cause.RunQueue, Stack: t.Stack, Seconds: ours})
		spent.Seconds, spent.Peer = spent.Seconds-ours, 0
	}
	if switching := min(spent.Seconds, a.shares.Of(s.ID).Switching(a.slice, t)); switching > 0 {
		s.add(Time{AtWork: true, Cause: cause.Sched, Stack: t.Stack, Seconds: switching})
		spent.Seconds -= switching
	}
	s.addSplit(spent, quota, cause.Quota)
}
