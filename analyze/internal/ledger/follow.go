package ledger

import "lull/recording"

// An edge is all of one thread's waiting for another in a slice.
type edge struct {
	from, to      *sheet
	reverse       *edge
	seconds, busy float64
	// flow is the wall time that has still to cross, followed what has, and kept what could not.
	flow, followed, kept float64
	// barred is the part of from.inflow that came from to, and so must not go back there.
	barred float64
}

const (
	maxHops = 24
	// slack allows for a waker's time in a slice falling a little short of the wait for it.
	slack = 1.25
)

// linkWaits builds the slice's wait-for graph, and puts the workers' charges on its edges.
func (b *builder) linkWaits() []*edge {
	var edges []*edge
	clear(b.edges)
	// The list grows as parked wakers are drawn in.
	for n := 0; n < len(b.sheets); n++ {
		s := b.sheets[n]
		for i := range s.items {
			it := &s.items[i]
			if it.class != onPeer {
				continue
			}
			e := b.edges[[2]recording.ThreadID{s.thread, it.peer}]
			if e == nil {
				e = &edge{from: s, to: b.sheetOfPeer(it.peer), reverse: b.edges[[2]recording.ThreadID{it.peer, s.thread}]}
				if e.reverse != nil {
					e.reverse.reverse = e
				}
				b.edges[[2]recording.ThreadID{s.thread, it.peer}], edges = e, append(edges, e)
			}
			it.edge = e
			e.seconds += it.seconds
			e.busy += it.busy
			e.flow += s.amount(it)
		}
	}
	return edges
}

// amount returns the wall time that an item stands for.
func (s *sheet) amount(it *item) float64 {
	if it.yields {
		return it.seconds * max(0, s.factor[it.class]+s.yieldFactor)
	}
	return it.seconds * s.factor[it.class]
}

// follow moves wall time along the edges until it rests on time that is no wait for a peer.
func follow(edges []*edge, negligible float64) {
	for range maxHops {
		var moving float64
		for _, e := range edges {
			moving += e.flow
		}
		if moving <= negligible {
			break
		}
		for _, e := range edges {
			e.cross()
		}
		for _, e := range edges {
			e.flow, e.barred = e.seconds*max(0, e.from.inflow-e.barred), 0
		}
		for _, e := range edges {
			e.to.inflow = 0
		}
	}
	for _, e := range edges {
		e.kept += e.flow
	}
}

// cross charges an edge's flow to what the waker was doing meanwhile: anything but waiting for the waiter.
func (e *edge) cross() {
	flow, waker := e.flow, e.to
	if flow <= 0 {
		return
	}
	awake := waker.seconds[running] + waker.seconds[active]
	inheritAwake := func(seconds float64) {
		if seconds > 0 {
			waker.factor[running] += seconds / awake
			waker.factor[active] += seconds / awake
		}
	}
	busy := min(e.busy, awake*slack)
	inheritAwake(flow * busy / e.seconds)
	rest := e.seconds - busy
	spare := max(0, awake-busy)
	pool := spare + waker.seconds[waiting] + waker.seconds[onPeer]
	if e.reverse != nil {
		pool -= e.reverse.seconds
	}
	explained := min(rest, max(0, pool)*slack)
	if explained <= e.seconds*1e-9 {
		explained = 0
	} else {
		factor := flow * explained / e.seconds / pool
		inheritAwake(factor * spare)
		waker.factor[waiting] += factor
		waker.inflow += factor
		if e.reverse != nil {
			e.reverse.barred += factor
		}
	}
	kept := flow * (rest - explained) / e.seconds
	e.kept, e.followed = e.kept+kept, e.followed+flow-kept
}

// passOnHandoffs charges the time behind a waker to the waker's running.
func (b *builder) passOnHandoffs() {
	for _, s := range b.sheets {
		for i := range s.items {
			it := &s.items[i]
			if it.class != handoff {
				continue
			}
			if waker := b.byThread[it.peer]; waker != nil && waker.seconds[running] > 0 {
				waker.factor[running] += s.amount(it) / waker.seconds[running]
			} else {
				b.book(s.thread, it.cause, 0, s.amount(it))
			}
		}
	}
}
