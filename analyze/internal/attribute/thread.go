package attribute

import (
	"time"

	"lull/analyze/cause"
	"lull/recording"
)

const rounding = 0.001 // of a thread's life; a smaller gap is the clocks' own

// A class groups a thread's spans by how others inherit them.
type class uint8

const (
	running class = iota // split by samples
	active               // the rest of the time on a CPU, and ready time
	handoff              // ready behind the thread of the workload that woke it
	waiting              // blocked, and not followed
	onPeer               // blocked on a thread of the workload
	classes
)

// A Span is a thread's own time under one cause.
type Span struct {
	// Cause is "" for running time, which only samples can split.
	Cause cause.Cause
	// Own replaces Cause in the thread's own ledger, if it is set.
	Own    cause.Cause
	Stack  recording.StackID
	Peer   recording.ThreadID
	Object recording.ObjectID
	// Tail marks time behind an outsider that has just ended a wait, which counts as part of that wait.
	Tail bool
	// Seconds is the thread's time, and Sleeps the number of waits that ended in it.
	Seconds, Sleeps float64
	// Wall is the wall time charged here, and Waited that spent waiting for Peer, followed or not.
	Wall, Waited float64

	class       class
	endedByTask bool
	// yields marks a wait for a child, or on a pipe that cannot be followed. See spread.
	yields bool
	busy   float64 // the seconds in which the peer was not blocked
	edge   *edge
}

// A Thread is one thread's time in one slice or, if it has a Route, the part of it that some paths end in.
type Thread struct {
	ID         recording.ThreadID
	Start, End time.Duration
	rate       float64
	InLongWait bool
	Route
	// Lost marks the end of a path at which the thread's state is not known.
	Lost bool
	// InRequest marks the end of a path from a thread that is known to have had a request in hand.
	InRequest bool
	// open is its wait that goes on at the slice's end. occupied is its seconds on a CPU or in imposed waits.
	open     *recording.Time
	bytes    uint64
	occupied float64
	// drawn is its Charge, unless it stands for other light workers too.
	drawn   float64
	Spans   []Span
	Samples []recording.Sample
	seconds [classes]float64
	yields  float64

	// Charge is the thread's part of the slice, as a worker.
	Charge float64
	// factor is the wall time that each second of a class stands for.
	factor [classes]float64
	// yieldFactor corrects it, downwards, for the waits that yielded.
	yieldFactor float64
	inflow      float64
}

func (s *Thread) add(span Span) {
	if span.Seconds <= 0 {
		return
	}
	s.Spans = append(s.Spans, span)
	s.seconds[span.class] += span.Seconds
	if span.yields {
		s.yields += span.Seconds
	}
}

// addSplit gives a share of a span to another cause.
func (s *Thread) addSplit(span Span, share float64, other cause.Cause) {
	if share > 0 {
		s.add(Span{class: max(span.class, active), Cause: other, Stack: span.Stack, Seconds: span.Seconds * share})
		span.Seconds *= 1 - share
	}
	s.add(span)
}

func (s *Thread) total() (sum float64) {
	for _, seconds := range s.seconds {
		sum += seconds
	}
	return sum
}

// close adds what is missing from the thread's life as unknown.
func (s *Thread) close() {
	life := (s.End - s.Start).Seconds()
	if missing := life - s.total(); missing > rounding*life {
		s.add(Span{class: waiting, Cause: cause.Unknown, Seconds: missing})
	}
}
