package attribute

import (
	"math"
	"slices"
	"time"

	"lull/analyze/classify"
	"lull/analyze/internal/path"
	"lull/analyze/internal/threshold"
	"lull/analyze/workload"
	"lull/recording"
)

const (
	// mostStarts bounds the workers whose paths are walked in a slice, and walksPerTick the walks of them all.
	mostStarts, walksPerTick = 64, 8
	// A long stretch is walked at fewer of its ticks: about enoughTicks in all, and at least fewestTicks in a slice.
	enoughTicks, fewestTicks = 1 << 16, 16
	// pollerBusy is the share of its time below which a thread that moves nothing only looks at others.
	pollerBusy = 0.1
	// pollerCharge is the weight, among the workers, below which it is not one of them.
	pollerCharge = 0.25
)

// followTicks shares a slice along the critical path. That starts at the command's first thread, whose exit ends
// the run. Without one, and while it only polls or sleeps out a fixed time, it starts at the threads that work.
func (a *Attributor) followTicks(vacant float64) {
	slice := &a.Slices[a.slice]
	living := slice.Length().Seconds() - vacant
	workers := slices.Clone(a.threads)
	for _, s := range workers {
		for i := range s.Spans {
			if span := &s.Spans[i]; span.class == onPeer {
				span.Waited = s.amount(span)
			}
		}
	}
	left := living
	if start, end := a.Life(a.first, slice.Start, slice.End); a.first != 0 && end > start {
		own := min((end - start).Seconds(), living)
		left += a.followFrom(a.peer(a.first), own, 1, true) - own
	}
	if left <= living*settled {
		return
	}
	// The light workers are drawn systematically, each with the chance of its weight.
	light, credit := living/mostStarts, dice(a.slice)*living/mostStarts
	var starts []*Thread
	var sum float64
	for _, s := range workers {
		if s.Charge < light && len(workers) > mostStarts {
			if credit += s.Charge; credit < light {
				continue
			}
			credit, s.drawn = credit-light, light
		} else {
			s.drawn = s.Charge
		}
		starts, sum = append(starts, s), sum+s.drawn
	}
	for _, s := range starts {
		if share := s.drawn / sum; share > 0 {
			a.followFrom(s, left*share, max(1, int(min(1/(share*walksPerTick), recording.MaxTicks))), false)
		}
	}
}

// dice returns a number from 0 to 1 that is spread evenly over successive arguments.
func dice(n int) float64 {
	_, fraction := math.Modf(float64(n) * math.Phi)
	return fraction
}

// followFrom shares some wall time as a thread's paths are, looking at every so many ticks. For
// the command's first thread, it returns the part in which that waited for nothing but a clock.
func (a *Attributor) followFrom(start *Thread, wall float64, stride int, first bool) (unclaimed float64) {
	ticks := path.Ticks(a.ticks[:0], &a.Slices[a.slice], start.Start, start.End)
	a.ticks, a.inRequest = ticks, a.weights.holding[threadSlice{start.ID, a.slice}]
	light := stride > 1
	if stride = min(stride*max(1, min(len(ticks)/fewestTicks, len(ticks)*a.slices/enoughTicks)), len(ticks)); stride > 1 {
		kept := ticks[:0]
		for i := int(dice(a.slice+int(start.ID)) * float64(stride)); i < len(ticks); i += stride {
			kept = append(kept, ticks[i])
		}
		ticks = kept
	}
	a.ends.reset()
	for _, tick := range ticks {
		a.steps = a.walker.Walk(a.steps[:0], start.ID, tick)
		a.spreadOverRequests(start, tick)
		switch last := a.steps[len(a.steps)-1]; {
		case !a.waitsForNothing(last):
		case first && a.polls(last.Thread):
			a.ends.unclaimed++
			continue
		case a.onFutex(last) || last.Thread != start.ID && a.polls(last.Thread):
			// It was a runtime's housekeeping, or a timed try of a lock. What holds the work up is who is at it.
			if busy := a.busyAt(tick); busy != 0 {
				a.steps = a.walker.Walk(a.steps, busy, tick)
			}
		}
		a.ends.add(a.endOf(a.steps))
	}
	return a.shareAmongEnds(start, wall, ticks, light)
}

// waitsForNothing reports whether a path ends in the workload, in a wait that no work of anyone's ended.
func (a *Attributor) waitsForNothing(last path.Step) bool {
	if !a.Inside(last.Thread) {
		return false
	}
	t := a.timeOf(last)
	if t == nil || t.State != recording.Blocked || t.Wake == recording.WakeNetwork {
		return false
	}
	return !a.Wait(t).Imposed
}

func (a *Attributor) onFutex(step path.Step) bool {
	return step.Span != nil && step.Span.Wake == recording.WakeTimer && a.WaitAt(step.Span.Stack).Kind == classify.Futex
}

// timeOf returns a step's interval, which for a wait that never ended is in no span. It is nil where the path is lost.
func (a *Attributor) timeOf(step path.Step) *recording.Time {
	if step.Span != nil {
		a.interval = path.TimeOf(step.Span)
		return &a.interval
	}
	if !a.Inside(step.Thread) {
		return nil
	}
	if open := a.peer(step.Thread).open; open != nil && open.Wake == recording.WakeUnknown {
		return open
	}
	return nil
}

// polls reports whether a thread did next to nothing in the slice, while others did the work.
func (a *Attributor) polls(id recording.ThreadID) bool {
	s := a.peer(id)
	idle := s.bytes < threshold.LeastBytes && s.occupied < pollerBusy*a.Slices[a.slice].Length().Seconds()
	return idle && !a.weights.serves(id) && s.Charge < pollerCharge*(s.End-s.Start).Seconds()
}

// noteEffort gathers what tells a poller from a worker.
func (a *Attributor) noteEffort(slice *recording.Slice) {
	for _, activity := range slice.Activity {
		if s := a.byThread[activity.Thread]; s != nil {
			s.bytes += workload.BytesMoved(activity)
		}
	}
}

// busyAt returns one of the workload's threads that had work in hand at a tick, or 0.
func (a *Attributor) busyAt(tick time.Duration) recording.ThreadID {
	from := int(dice(int(tick/recording.TickUnit)) * float64(len(a.threads)))
	for i := range min(len(a.threads), mostStarts) {
		s := a.threads[(from+i)%len(a.threads)]
		span := a.walker.At(s.ID, tick)
		if span == nil || a.polls(s.ID) {
			continue
		}
		if span.State != recording.Blocked || a.Wait(new(path.TimeOf(span))).Imposed {
			return s.ID
		}
	}
	return 0
}
