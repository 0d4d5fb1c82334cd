package attribute

import (
	"lull/recording"
)

// An edge is all of one thread's waiting for another in a slice.
type edge struct {
	from, to      *Thread
	reverse       *edge
	seconds, busy float64
	// flow is the wall time that has still to cross, followed what has, and kept what could not.
	flow, followed, kept float64
	// returning is the part of from.inflow that came from to, and so must not go back there.
	returning float64
}

const (
	// maxHops bounds a chain of waits, so that a cycle ends.
	maxHops = 24
	// settled is the share of a slice still in flow at which following stops.
	settled = 1e-6
	// slack allows for a waker's time in a slice falling a little short of the wait for it.
	slack = 1.25
)

// linkWaits builds the slice's wait-for graph, and puts the workers' charges on its edges.
func (a *Attributor) linkWaits() []*edge {
	var edges []*edge
	clear(a.edges)
	// The list grows as wakers in long waits are drawn in.
	for n := 0; n < len(a.threads); n++ {
		s := a.threads[n]
		for i := range s.Spans {
			span := &s.Spans[i]
			if span.class != onPeer {
				continue
			}
			e := a.edges[[2]recording.ThreadID{s.ID, span.Peer}]
			if e == nil {
				e = &edge{from: s, to: a.peer(span.Peer), reverse: a.edges[[2]recording.ThreadID{span.Peer, s.ID}]}
				if e.reverse != nil {
					e.reverse.reverse = e
				}
				a.edges[[2]recording.ThreadID{s.ID, span.Peer}], edges = e, append(edges, e)
			}
			span.edge = e
			e.seconds += span.Seconds
			e.busy += span.busy
			e.flow += s.amount(span)
		}
	}
	return edges
}

// amount returns the wall time that a span stands for.
func (s *Thread) amount(span *Span) float64 {
	if span.yields {
		return span.Seconds * max(0, s.factor[span.class]+s.yieldFactor)
	}
	return span.Seconds * s.factor[span.class]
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
			e.flow, e.returning = e.seconds*max(0, e.from.inflow-e.returning), 0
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
			e.reverse.returning += factor
		}
	}
	kept := flow * (rest - explained) / e.seconds
	e.kept, e.followed = e.kept+kept, e.followed+flow-kept
}

// passOnHandoffs charges the time behind a waker to the waker's running.
func (a *Attributor) passOnHandoffs() {
	for _, s := range a.threads {
		for i := range s.Spans {
			span := &s.Spans[i]
			if span.class != handoff {
				continue
			}
			if waker := a.byThread[span.Peer]; waker != nil && waker.seconds[running] > 0 {
				waker.factor[running] += s.amount(span) / waker.seconds[running]
			} else {
				span.Peer, span.Wall = 0, s.amount(span)
			}
		}
	}
}

// settle gives the spans their wall time. A handoff has its own already.
func (a *Attributor) settle() {
	for _, s := range a.threads {
		for i := range s.Spans {
			switch span := &s.Spans[i]; span.class {
			case handoff:
			case onPeer:
				share := span.Seconds / span.edge.seconds
				span.Wall, span.Waited = span.edge.kept*share, (span.edge.kept+span.edge.followed)*share
			default:
				span.Wall = s.amount(span)
				if span.class == waiting && span.Peer != 0 && a.Threads[span.Peer].Outside {
					span.Waited = span.Wall
				}
			}
		}
	}
}
