package attribute

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/path"
	"lull/recording"
)

// leastExact is the number of ticks from which a thread that is the end of the path at all of its own is taken to be so between them too.
const leastExact = 8

// A Route is how a path came to the thread at its end.
type Route struct {
	Chain *path.Chain
	// Edge is the wait by which it left the workload, if it did.
	Edge Wait
	// Caller is the last wait of a program, if only the kernel's threads follow it.
	Caller Wait
	// Call is the last wait for a call to another server, and Lock the stack of the first wait for another thread of the same program.
	Call Wait
	Lock recording.StackID
}

// A Wait is a hop of a path.
type Wait struct {
	Thread recording.ThreadID
	Cause  cause.Cause
	Stack  recording.StackID
	Object recording.ObjectID
}

// An end is where a path ends. Its time has no Thread if the path is lost.
type end struct {
	Route
	thread recording.ThreadID
	time   recording.Time
	beyond path.Beyond
}

// ends counts the ticks at which each end was reached, in the order met.
type ends struct {
	index     map[end]int
	list      []end
	ticks     []float64
	unclaimed float64
}

func (e *ends) reset() {
	if clear(e.index); e.index == nil {
		e.index = map[end]int{}
	}
	e.list, e.ticks, e.unclaimed = e.list[:0], e.ticks[:0], 0
}

func (e *ends) add(reached end, weight float64) {
	at, known := e.index[reached]
	if !known {
		at = len(e.list)
		e.index[reached], e.list, e.ticks = at, append(e.list, reached), append(e.ticks, 0)
	}
	e.ticks[at] += weight
}

func (a *Attributor) endOf(steps []path.Step) (e end) {
	// Whoever else is slow meanwhile, a program's own limit is why.
	for i := 0; i < len(steps)-1; i++ {
		if id := steps[i].Thread; !a.Inside(steps[i+1].Thread) && a.shares.Of(id).IOLimit(a.slice, a.waitOf(steps[i]).Cause) > 0.5 {
			steps = steps[:i+1]
		}
	}
	if outside := slices.IndexFunc(steps, func(s path.Step) bool { return !a.Inside(s.Thread) }); outside > 0 {
		e.Edge = a.waitOf(steps[outside-1])
	}
	last := steps[len(steps)-1]
	e.Chain, e.thread = a.walker.Chain(steps...), last.Thread
	for i := len(steps) - 1; i > 0 && a.Threads[steps[i].Thread].Role() == recording.RoleKernel; i-- {
		e.Caller = a.waitOf(steps[i-1])
	}
	for i, step := range steps {
		switch {
		case step.Call != nil:
			e.Call = Wait{Thread: step.Thread, Object: step.Call.Server}
		case i < len(steps)-1 && step.Span != nil && step.Span.State == recording.Blocked && a.ProcessIDs[step.Thread] == a.ProcessIDs[steps[i+1].Thread]:
			if waited := a.WaitAt(step.Span.Stack).Cause; waited != cause.Pipe && waited != cause.Network { // a message is no lock
				e.Lock = cmp.Or(e.Lock, step.Span.Stack)
			}
		}
	}
	if e.beyond = last.Beyond; e.beyond != 0 {
		wait := a.waitOf(last)
		e.time.Stack, e.time.Object = wait.Stack, wait.Object
	} else if last.Span != nil {
		e.time = path.TimeOf(last.Span)
	}
	// The time that the kernel's helpers spend behind one another is their work too.
	if e.Caller.Thread != 0 && e.time.State == recording.Queued && a.Threads[e.time.Peer].Kernel {
		e.time = recording.Time{Thread: e.thread, State: recording.Running}
	}
	return e
}

func (a *Attributor) waitOf(step path.Step) Wait {
	w := Wait{Thread: step.Thread, Cause: cause.Unknown}
	if span := step.Span; span != nil {
		w.Cause, w.Stack, w.Object = a.Wait(new(path.TimeOf(span))).Cause, span.Stack, span.Object
	}
	if step.Call != nil {
		w.Cause, w.Object = cause.Network, step.Call.Server
	} else if w.Cause == cause.Unknown && step.Span != nil && step.Span.Via == recording.ViaSocket {
		w.Cause = cause.Network
	}
	return w
}

func (a *Attributor) endedByTask(t *recording.Time) bool {
	return path.EndedByTask(a.Run, t.State, t.Wake, t.Peer)
}

// shareAmongEnds turns counts of ticks into wall time. Ticks only sample, so a thread
// that was the end of the path whenever it could be stands in with its exact times. The paths of a light
// worker are too few to tell that of any other thread.
func (a *Attributor) shareAmongEnds(start *Thread, wall float64, ticks []time.Duration, light bool) (unclaimed float64) {
	own := map[recording.ThreadID]float64{start.ID: 0}
	for i, e := range a.ends.list {
		if e.Edge.Thread == 0 && e.time.Thread != 0 && !a.endedByTask(&e.time) {
			own[e.thread] += a.ends.ticks[i]
		}
	}
	var exactSeconds float64
	isExact := func(id recording.ThreadID) bool { return slices.Contains(a.exact, id) }
	a.exact = a.exact[:0]
	consider := func(id recording.ThreadID) {
		enough := id == start.ID || own[id] >= leastExact && !light
		if enough && !isExact(id) && a.peer(id).ownSeconds() > 0 && own[id] == a.ownTicks(id, ticks) {
			a.exact, exactSeconds = append(a.exact, id), exactSeconds+a.peer(id).ownSeconds()
		}
	}
	consider(start.ID)
	sampled := a.ends.unclaimed
	for _, e := range a.ends.list {
		consider(e.thread)
	}
	exactly := func(e *end) bool {
		return isExact(e.thread) && e.Edge.Thread == 0 && e.time.Thread != 0 && !a.endedByTask(&e.time)
	}
	for i := range a.ends.list {
		if !exactly(&a.ends.list[i]) {
			sampled += a.ends.ticks[i]
		}
	}
	rest := max(0, (start.End-start.Start).Seconds()-exactSeconds)
	if sampled == 0 {
		rest = 0 // no tick fell into its waits for others, so the rest is scaled up
	}
	alone := Route{Chain: a.walker.Chain(path.Step{Thread: start.ID})}
	if exactSeconds+rest == 0 {
		if start.total() == 0 {
			a.addEnd(end{Route: alone, thread: start.ID}, wall)
		} else {
			a.addExactEnd(start, alone, wall/start.total(), true)
		}
		return 0
	}
	scale := wall / (exactSeconds + rest)
	if isExact(start.ID) && own[start.ID] == 0 {
		a.addExactEnd(start, alone, scale, false)
	}
	byRoute := map[end]float64{}
	for i, e := range a.ends.list {
		if exactly(&e) {
			byRoute[end{Route: e.Route, thread: e.thread}] += a.ends.ticks[i] / own[e.thread]
		}
	}
	for i, e := range a.ends.list {
		if key := (end{Route: e.Route, thread: e.thread}); !exactly(&e) {
			a.addEnd(e, scale*rest*a.ends.ticks[i]/sampled)
		} else if share := byRoute[key]; share > 0 {
			a.addExactEnd(a.peer(e.thread), e.Route, scale*share, false)
			delete(byRoute, key)
		}
	}
	if sampled == 0 {
		return 0
	}
	return scale * rest * a.ends.unclaimed / sampled
}

// ownTicks counts the ticks at which a thread of the workload was not waiting for another task.
func (a *Attributor) ownTicks(id recording.ThreadID, ticks []time.Duration) (count float64) {
	s := a.peer(id)
	for _, tick := range ticks {
		if tick < s.Start || tick >= s.End {
			continue
		}
		if span := a.walker.At(id, tick); span == nil || !path.EndedByTask(a.Run, span.State, span.Wake, span.Peer) {
			count++
		}
	}
	return count
}

// ownSeconds is to a thread's exact times what ownTicks is to its spans.
func (s *Thread) ownSeconds() (sum float64) {
	for _, span := range s.Times {
		if !span.endedByTask {
			sum += span.Seconds
		}
	}
	return sum
}

// addExactEnd charges wall time in proportion to a thread's own spans, and if all is set to its waits for others too.
func (a *Attributor) addExactEnd(s *Thread, route Route, scale float64, all bool) {
	v := a.newEnd(s.ID, route)
	v.Times = append(v.Times, s.Times...)
	for i := range v.Times {
		if span := &v.Times[i]; all || !span.endedByTask {
			span.Wall = span.Seconds * scale
		}
	}
}

// addEnd charges wall time to an end.
func (a *Attributor) addEnd(e end, wall float64) {
	v := a.newEnd(e.thread, e.Route)
	if v.Beyond = e.beyond; e.beyond != 0 {
		v.add(Time{AtWork: true, Cause: e.beyond.Cause(), Stack: e.time.Stack, Object: e.time.Object, Seconds: wall})
	} else if e.time.Thread == 0 {
		v.Lost = true
		v.add(Time{Cause: cause.Unknown, Seconds: wall})
	} else {
		e.time.Duration = max(e.time.Duration, time.Microsecond)
		a.enter(v, &e.time)
	}
	total := v.total()
	for i := range v.Times {
		v.Times[i].Wall = wall * v.Times[i].Seconds / total
	}
}

func (a *Attributor) newEnd(id recording.ThreadID, route Route) *Thread {
	v := a.blankThread(id)
	v.Route = route
	if s := a.byThread[id]; s != nil {
		v.Samples = append(v.Samples, s.Samples...)
	} else if !a.Inside(id) {
		for _, sample := range a.Slices[a.slice].OutsideSamples {
			if sample.Thread == id {
				v.Samples = append(v.Samples, sample)
			}
		}
	}
	a.reached = append(a.reached, v)
	return v
}
