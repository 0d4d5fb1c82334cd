package path

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A Queue is where a request waits its turn.
type Queue uint8

// The queues.
const (
	QueueToAccept  Queue = iota + 1 // its connection is in the listen queue
	QueueToRead                     // it lies in its socket
	QueueInside                     // the process has read it, and has more of them than it is working on
	QueueForLock                    // its thread waits for another's lock
	QueueForSignal                  // its thread waits for another process of the program, which may hold a lock or do a job for it
)

// A Beyond is an end of a path that is no thread's state.
type Beyond uint8

// The ends. The first five are those of a call.
const (
	BeyondPeer     Beyond = iota + 1 // a server that was not recorded has it
	BeyondNetwork                    // it is on its way
	BeyondEither                     // its server was recorded, but not while it had the call, if it ever did
	BeyondLoss                       // a packet was lost
	BeyondOverflow                   // a listen queue was full
	BeyondPool                       // a request queues for a connection that has no call open
	BeyondTimer                      // a request is parked until a timer fires
	BeyondParked                     // a request is parked, and nothing shows for what
)

// Cause returns the row of the ledger that an end belongs to.
func (b Beyond) Cause() cause.Cause {
	return cmp.Or(map[Beyond]cause.Cause{BeyondTimer: cause.Sleep, BeyondParked: cause.Unknown}[b], cause.Network)
}

// WalkRequest is Walk from a request or a call.
func (w *Walker) WalkRequest(steps []Step, r *requests.Request, tick time.Duration) []Step {
	switch {
	case r.Has(recording.RequestResent):
		return append(steps, Step{Thread: r.Thread, Call: r, Beyond: BeyondLoss})
	case !r.IsCall() && tick < r.Taken:
		return w.fromUnread(steps, r, tick)
	case !r.IsCall():
		return w.fromRead(steps, r, tick)
	case r.Connection == 0 || tick >= r.Taken: // format 2 has no connections to follow
		return w.Walk(steps, cmp.Or(r.Finisher, r.Thread), tick)
	}
	return w.fromCall(append(steps, Step{Thread: r.Thread, Span: w.At(r.Thread, tick)}), r, tick)
}

// fromCall goes on from a last step that waits for a call: to the request at the other end of its connection, if there is one.
func (w *Walker) fromCall(steps []Step, call *requests.Request, tick time.Duration) []Step {
	last, answered := &steps[len(steps)-1], w.Requests.Answered[call.Server] != 0
	if last.Call = call; w.stopAtCalls {
		return steps
	}
	var request *requests.Request
	for _, r := range w.OpenAt(tick) {
		switch {
		case r.Connection != call.Connection:
		case r.Has(recording.RequestResent):
			last.Beyond = BeyondLoss
		case !r.IsCall() && !call.Has(recording.RequestJoined):
			request = r
		}
	}
	onTheWay := Dice(int(tick/recording.TickUnit))*float64(call.Length()) < float64(call.Queued)
	switch connecting := call.Has(recording.RequestConnecting); {
	case request != nil:
		last.Beyond = 0
		return w.WalkRequest(steps, request, tick)
	case connecting && answered && w.sockets.overflows(w, call.Server):
		last.Beyond = BeyondOverflow
	case last.Beyond != 0:
	case call.Has(recording.RequestJoined) && !onTheWay:
		return w.fromAnswer(steps, w.Requests.Answer(call, tick), tick)
	case last.Span != nil && last.Span.State != recording.Blocked && answered:
		last.Call = nil // it is still sending, or being woken by the reply
	case answered && w.leadsOn(last.Span) && last.Span.Via == recording.ViaSocket && w.held(last.Span.Peer, tick) == nil && w.AtWork(w.At(last.Span.Peer, tick)):
		return w.fromThread(steps, last.Span.Peer, tick, call.Began) // the server is sending the reply
	case answered && !connecting && !onTheWay && call.Has(recording.RequestEarlier|recording.RequestCut):
		last.Beyond = BeyondEither // its server's end may lie beyond the edge of a window
	case answered || connecting || onTheWay:
		last.Beyond = BeyondNetwork
	default:
		last.Beyond = BeyondPeer
	}
	return steps
}

// fromAnswer goes on at another machine: at the same tick if the request holds it, and else at any that it holds.
func (w *Walker) fromAnswer(steps []Step, r *requests.Request, tick time.Duration) []Step {
	if r != nil && (tick < r.From || tick >= r.To) {
		defer func(entered sockets) { w.sockets = entered }(w.sockets)
		tick = w.visit(r.From + time.Duration(w.throw()*float64(r.To-r.From)))
	}
	if !slices.Contains(w.OpenAt(tick), r) {
		steps[len(steps)-1].Beyond = BeyondEither
		return steps
	}
	return w.WalkRequest(steps, r, tick)
}

// awaitedCall returns a call that a thread is asleep for: one of its own or, if a message woke it, one of its process.
func (w *Walker) awaitedCall(steps []Step, thread recording.ThreadID, span *recording.Span, tick, since time.Duration) *requests.Request {
	if !w.Requests.Complete || !w.listens(span) {
		return nil
	}
	calls := slices.DeleteFunc(onward(steps, w.callsOf(thread, tick, since)), func(call *requests.Request) bool {
		// A connection that only seemed to have a call open at the start must not take every sleep.
		return since == anyTime && call.Has(recording.RequestEarlier) && call.Has(recording.RequestOpen) && span.Flags&recording.Open == 0
	})
	own := slices.DeleteFunc(slices.Clone(calls), func(call *requests.Request) bool { return call.Thread != thread && call.Finisher != thread })
	if len(own) > 0 || span.Via != recording.ViaSocket && span.Wake != recording.WakeNetwork || !w.sockets.isLoop(w, thread) {
		calls = own
	}
	return w.draw(calls)
}

// onward drops the calls to servers that a path has been through. A program may call itself, as a gateway to its own API does.
func onward(steps []Step, calls []*requests.Request) []*requests.Request {
	return slices.DeleteFunc(calls, func(call *requests.Request) bool {
		return slices.ContainsFunc(steps, func(s Step) bool { return s.Call != nil && s.Call.Server == call.Server })
	})
}

// fromUnread goes to the thread that is to read a request. That is a queue if it has an older one to serve first.
func (w *Walker) fromUnread(steps []Step, r *requests.Request, tick time.Duration) []Step {
	reader, older := r.Thread, []*requests.Request{}
	for _, other := range w.OpenAt(tick) {
		// Nothing tells who will read one that never was, so it waits for any who serve there.
		rival := other.Thread == r.Thread || r.Has(recording.RequestOpen) && r.Has(recording.RequestUnaccepted) && other.Server == r.Server && other.Taken <= tick
		if rival && !other.IsCall() && !other.Dormant && other.Began < r.Began {
			older = append(older, other)
		}
	}
	if ahead := w.draw(older); ahead != nil {
		reader = ahead.Thread
		span := w.At(reader, tick)
		if beingWoken := span != nil && span.State != recording.Blocked && span.State != recording.Running && span.Flags&recording.Preempted == 0; !beingWoken || w.held(reader, tick) != nil {
			steps = append(steps, Step{Thread: reader, Queue: map[bool]Queue{true: QueueToAccept, false: QueueToRead}[r.Has(recording.RequestUnaccepted)]})
		}
	}
	return w.fromThread(steps, reader, tick, w.oldestRead(reader, tick))
}

// fromRead goes to the thread that holds a request, or else shares it out among what its process has in flight.
func (w *Walker) fromRead(steps []Step, r *requests.Request, tick time.Duration) []Step {
	if !r.Has(recording.RequestParked) && (!w.sockets.isLoop(w, r.Thread) || !w.Requests.Complete) {
		return w.fromThread(steps, r.Thread, tick, r.Began)
	}
	here := Step{Thread: r.Thread}
	if !w.Requests.Complete || r.Dormant {
		return append(steps, Step{Thread: r.Thread, Beyond: BeyondParked})
	}
	since := w.oldestRead(r.Thread, tick)
	calls, busy := onward(steps, w.callsOf(r.Thread, tick, since)), w.threadsAtWork(r.Thread, tick)
	// Its place among the process's requests: the first have a call each, the next a thread, and the rest wait.
	parked := weigh(w.readBy(r.Thread, tick))
	place := w.throw()*parked - weigh(calls)
	if place < 0 {
		return w.fromCall(append(steps, here), w.draw(calls), tick)
	}
	if place >= float64(len(busy)) {
		// A request that queued for threads would never see them all idle.
		if len(calls)+len(busy) == 0 || w.idleShare(r) > threshold.Noticeable && (len(calls) > 0 || !w.busyUntilReply(r, tick)) {
			return w.fromIdle(steps, r, calls, parked, tick)
		}
		here.Queue = QueueInside
	}
	steps = append(steps, here)
	// What keeps the thread that replies from doing so is known better than which of the others works for it.
	w.stopAtCalls = true
	own := w.fromThread(slices.Clip(steps), cmp.Or(r.Finisher, r.Thread), tick, since)
	if w.stopAtCalls = false; w.staysAtWork(own[len(steps):]) && (here.Queue == 0 || len(calls) == 0) {
		return own
	}
	if here.Queue != 0 && w.throw()*(weigh(calls)+float64(len(busy))) < weigh(calls) {
		return w.fromCall(steps, w.draw(calls), tick)
	}
	return w.fromThread(steps, busy[int(w.throw()*float64(len(busy)))], tick, since)
}

// next returns the thread that a step waits for, and from when its calls count. That is its waker, unless the step holds
// a request and the waker, another thread of its process, had nothing to do yet. A lock then had another holder at the tick.
func (w *Walker) next(step *Step, tick, since time.Duration) (recording.ThreadID, time.Duration) {
	waker, wait := step.Span.Peer, w.WaitAt(step.Span.Stack)
	if w.held(step.Thread, tick) == nil || w.Task(waker) != w.Task(step.Thread) {
		return waker, since
	}
	since = min(since, w.oldestRead(waker, tick))
	if state := w.At(waker, tick); wait.Kind == classify.Futex && w.held(waker, tick) == nil && !w.AtWork(state) && w.awaitedCall(nil, waker, state, tick, since) == nil {
		busy := slices.Clone(w.threadsAtWork(step.Thread, tick))
		for _, call := range w.callsOf(step.Thread, tick, since) {
			busy = append(busy, call.Thread)
		}
		if holders := slices.DeleteFunc(busy, func(id recording.ThreadID) bool { return w.held(id, tick) == nil }); len(holders) > 0 {
			waker = holders[int(w.throw()*float64(len(holders)))]
		}
	}
	switch {
	case step.Span.Via == recording.ViaSignal:
		step.Queue = QueueForSignal
	case wait.Cause == cause.Lock && (wait.Kind != classify.Futex || w.held(waker, tick) != nil):
		step.Queue = QueueForLock // two threads that each have a request do not hand each other work
	}
	return waker, since
}

// staysAtWork reports whether a path ends at work, and takes no message on the way.
func (w *Walker) staysAtWork(steps []Step) bool {
	byMessage := func(s Step) bool { return s.Call != nil || s.Span != nil && s.Span.Via == recording.ViaSocket }
	return w.AtWork(steps[len(steps)-1].Span) && !slices.ContainsFunc(steps, byMessage)
}

// fromIdle ends the path of a request that is parked while its process has time to spare.
func (w *Walker) fromIdle(steps []Step, r *requests.Request, calls []*requests.Request, parked float64, tick time.Duration) []Step {
	pool, size := w.sockets.poolOf(w, r.Thread)
	switch {
	case r.Has(recording.RequestAfterTimer):
		return append(steps, Step{Thread: r.Thread, Beyond: BeyondTimer})
	case size == 0 || parked <= size || w.sockets.usesTimers(w, r.Thread):
		return append(steps, Step{Thread: r.Thread, Beyond: BeyondParked})
	case w.throw()*size < weigh(calls):
		return w.fromCall(append(steps, Step{Thread: r.Thread, Queue: QueueInside}), w.draw(calls), tick)
	}
	return append(steps, Step{Thread: r.Thread, Queue: QueueInside, Call: pool, Beyond: BeyondPool})
}

// WalkOn continues a path that ends in a thread with nothing to do: to one of its process that is at work, or else to a call that
// the process has open. A connection that only seems to have one is told by its server, from which the process never gets a reply.
func (w *Walker) WalkOn(steps []Step, tick time.Duration) []Step {
	thread := steps[len(steps)-1].Thread
	if busy := w.threadsAtWork(thread, tick); len(busy) > 0 {
		return w.Walk(steps, busy[int(w.throw()*float64(len(busy)))], tick)
	}
	if call := w.draw(slices.DeleteFunc(w.callsOf(thread, tick, anyTime), func(call *requests.Request) bool { return !w.Requests.GetsReplies(call) })); call != nil {
		return w.fromCall(steps, call, tick)
	}
	return steps
}

// draw picks one of some requests, each with the chance of its count, or nil.
func (w *Walker) draw(some []*requests.Request) *requests.Request {
	if len(some) == 0 {
		return nil
	}
	left := w.throw() * weigh(some)
	for _, r := range some {
		if left -= float64(r.Count); left < 0 {
			return r
		}
	}
	return some[0]
}

func weigh(some []*requests.Request) (count float64) {
	for _, r := range some {
		count += float64(r.Count)
	}
	return count
}
