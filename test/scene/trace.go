package scene

import (
	"math/bits"
	"time"

	"lull/recording"
)

// A Trace scripts a run interval by interval, and records it as the ebpf tier would: with times and with spans.
type Trace struct {
	*Scene
	intervals []interval
	// Now is where the next step begins.
	Now time.Duration
}

type interval struct {
	recording.Span
	from, to time.Duration
}

// NewTrace starts a run of the ebpf tier.
func NewTrace() *Trace { return &Trace{Scene: New(recording.TierEBPF)} }

// A State is what one thread does during a step.
type State = recording.Span

// Running is an actor on a CPU.
func (a Actor) Running(stack string) State {
	return State{Thread: a.ID, State: recording.Running, Stack: a.Stack(stack)}
}

// Wait is an actor in a wait that no task ends.
func (a Actor) Wait(stack string, wake recording.Wake) State {
	state := State{Thread: a.ID, State: recording.Blocked, Stack: a.Stack(stack), Wake: wake}
	if wake >= recording.WakeDiskRead {
		state.Flags = recording.Uninterruptible | recording.IOWait
	}
	return state
}

// WaitFor is an actor in a wait that another ends.
func (a Actor) WaitFor(peer Actor, stack string) State {
	return State{Thread: a.ID, State: recording.Blocked, Stack: a.Stack(stack), Wake: recording.WakeTask, Peer: peer.ID}
}

// Step puts threads in some states for a time.
func (t *Trace) Step(length time.Duration, states ...State) {
	for _, state := range states {
		t.During(t.Now, t.Now+length, state)
	}
	t.Now += length
}

// During adds an interval anywhere.
func (t *Trace) During(from, to time.Duration, state State) {
	state.Length = uint8(bits.Len64(uint64(to - from)))
	t.intervals = append(t.intervals, interval{state, from, to})
}

// Cut makes the slices up to Now, which must be a whole number of them. each, if not nil, adds to every one.
func (t *Trace) Cut(each func()) *Scene {
	return t.Play(int(t.Now/(100*time.Millisecond)), func() {
		slice := t.Slice
		slice.Ticks = recording.Ticks{First: wholeTicks(slice.Start) * recording.TickUnit, Step: 1}
		for _, i := range t.intervals {
			if from, to := max(i.from, slice.Start), min(i.to, slice.End); from < to {
				t.record(i.Span, from, to)
			}
		}
		if each != nil {
			each()
		}
	})
}

func wholeTicks(instant time.Duration) time.Duration {
	return (instant + recording.TickUnit - 1) / recording.TickUnit
}

func (t *Trace) record(span recording.Span, from, to time.Duration) {
	slice, samples := t.Slice, &t.Slice.Samples
	inside := !t.Scene.Run.Threads[span.Thread].Outside
	if !inside {
		samples = &slice.OutsideSamples
	}
	if span.State == recording.Running {
		*samples = append(*samples, recording.Sample{Thread: span.Thread, Stack: span.Stack, Count: uint32((to - from) / time.Microsecond)})
		span.Stack = 0
	}
	if inside {
		slice.Times = append(slice.Times, recording.Time{
			Thread: span.Thread, State: span.State, Wake: span.Wake, Flags: span.Flags, Stack: span.Stack, Peer: span.Peer,
			Object: span.Object, Count: 1, Duration: to - from,
		})
	}
	span.From, span.To = int32(wholeTicks(from)-wholeTicks(slice.Start)), int32(wholeTicks(to)-wholeTicks(slice.Start))
	if span.From < span.To {
		slice.Spans = append(slice.Spans, span)
	}
}
