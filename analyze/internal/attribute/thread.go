package attribute

import (
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/path"
	"lull/recording"
)

const rounding = 0.001 // of a thread's life; a smaller gap is the clocks' own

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
	// AtWork is false for a wait in which a thread with nothing to do would be too.
	AtWork bool
	// Seconds is the thread's time, and Sleeps the number of waits that ended in it.
	Seconds, Sleeps float64
	// Wall is the wall time charged here.
	Wall float64

	endedByTask bool
	// yields marks a wait for a child, or on a pipe that cannot be followed. See spread.
	yields bool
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
	// Beyond is set where a path ends in no state of the thread.
	Beyond path.Beyond
	// drawn is its Charge, unless it stands for other light workers too.
	drawn   float64
	Spans   []Span
	Samples []recording.Sample
	// Charge is the thread's part of the slice, as a worker.
	Charge float64
}

func (s *Thread) add(span Span) {
	if span.Seconds > 0 {
		s.Spans = append(s.Spans, span)
	}
}

// addSplit gives a share of a span to another cause.
func (s *Thread) addSplit(span Span, share float64, other cause.Cause) {
	if share > 0 {
		s.add(Span{AtWork: true, Cause: other, Stack: span.Stack, Seconds: span.Seconds * share})
		span.Seconds *= 1 - share
	}
	s.add(span)
}

func (s *Thread) total() (sum float64) {
	for _, span := range s.Spans {
		sum += span.Seconds
	}
	return sum
}

// close adds what is missing from the thread's life as unknown.
func (s *Thread) close() {
	life := (s.End - s.Start).Seconds()
	if missing := life - s.total(); missing > rounding*life {
		s.add(Span{Cause: cause.Unknown, Seconds: missing})
	}
}
