package recording

import "time"

// TickUnit is the shortest time between two ticks. It is no round number, so
// that ticks do not fall in step with a program's timers.
const TickUnit = time.Duration(1 << 20)

// MaxTicks is the most ticks that a slice may have.
const MaxTicks = 1 << 10

// Ticks are the instants of a slice at which the state of every watched thread is known.
type Ticks struct {
	// First is the first tick at or after the slice's start.
	First time.Duration
	// Step is the number of TickUnits from one to the next; 0 if the slice has no ticks.
	Step uint32
}

// A Span is one interval of a thread that holds a tick or more. A wait is in
// the slice in which it ended, and may reach back into earlier ones. One that
// never ended has no Span.
type Span struct {
	// Thread may be an outsider.
	Thread ThreadID
	// From and To count TickUnits from the slice's first tick. To is not included.
	From, To int32
	// State is Running, Waking, Queued, Handoff or Blocked. These six are as in a [Time].
	State  State
	Wake   Wake
	Flags  Flags
	Stack  StackID
	Peer   ThreadID
	Object ObjectID
	Via    Via
	// Length is the number of bits in the interval's nanoseconds.
	Length uint8
}

// A Via is what a waker did that ended a wait.
type Via uint8

// The ways to wake a thread. Their values are part of the file format.
const (
	ViaUnknown Via = iota
	ViaSocket      // it sent a message
	ViaSignal
	// ViaRequest marks the part of a wait for a disk in which Peer, a kernel thread, had yet to submit the request.
	ViaRequest
	// ViaFork marks the time before a thread's birth, as a wait for the thread that started it.
	ViaFork
)

// Bounds returns the instants that one of the slice's spans lies between, rounded up to whole TickUnits.
func (s *Slice) Bounds(span *Span) (from, to time.Duration) {
	return s.Ticks.First + time.Duration(span.From)*TickUnit, s.Ticks.First + time.Duration(span.To)*TickUnit
}
