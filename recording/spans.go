package recording

import (
	"math"
	"time"
)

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

// Units returns how many TickUnits after the first tick an instant is, rounded up.
func (t Ticks) Units(instant time.Duration) int32 {
	since := instant - t.First
	if since > 0 {
		since += TickUnit - 1
	}
	return int32(min(max(since/TickUnit, math.MinInt32/2), math.MaxInt32/2))
}

// At is the inverse of Units.
func (t Ticks) At(units int32) time.Duration { return t.First + time.Duration(units)*TickUnit }

// A Span is one interval of a thread that holds a tick or more. A wait is in
// the slice in which it ended, and may reach back into earlier ones. One that
// has not ended has no Span, unless its thread is an outsider with a request or a call open: that has one, marked Open, in each slice.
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
	return s.Ticks.At(span.From), s.Ticks.At(span.To)
}
