package ledger

import (
	"math"
	"time"

	"lull/analyze/cause"
	"lull/recording"
)

// longestSwitch is the most CPU time that coming onto a CPU, or leaving it, is taken to cost, in seconds.
const longestSwitch = 25e-6

// arrivalRoom returns how many seconds of a time can have gone into switching to a woken thread.
func arrivalRoom(t *recording.Time) float64 {
	if t.State != recording.Waking && t.State != recording.Queued || t.Flags&recording.Preempted != 0 {
		return 0
	}
	return min(t.Duration.Seconds(), longestSwitch*float64(t.Count))
}

// findArrivals measures the work of waking a thread and switching to it. The
// scheduler counts that as the thread's CPU time, though it comes before the switch.
func (r *Run) findArrivals() {
	if r.Tier == recording.TierProc {
		return
	}
	running, granted := r.seconds(onCPU), r.granted()
	room := r.columnOf(func(i int) (sum float64) {
		for n := range r.Slices[i].Times {
			sum += arrivalRoom(&r.Slices[i].Times[n])
		}
		return sum
	})
	r.holds.arrival = r.columnOf(func(i int) float64 { return ratio(granted.near(i)-running.near(i), room.near(i)) })
}

// findRecorder keeps the time behind Lull within what Lull ran. A wait is recorded
// under whoever had the CPU last, which on a crowded one is seldom who had it longest.
func (r *Run) findRecorder() {
	ran, measured := r.counter(recording.ProfilerCPU, "", nanosecond)
	behind := r.seconds(func(t *recording.Time) bool {
		return (t.State == recording.Queued || t.State == recording.Handoff) && r.Threads[t.Peer].Profiler
	})
	r.holds.recorder = r.columnOf(func(i int) float64 {
		if !measured {
			return 1
		}
		return ratio(ran.near(i), behind.near(i))
	})
}

// unseenShare returns the part of a pool's running time that samples missed. A sample that falls due
// while a thread goes to sleep, with interrupts off, is taken only after it has gone.
func (p *pool) unseenShare(period time.Duration) float64 {
	if period <= 0 {
		return 0
	}
	expected := p.running / period.Seconds()
	if missing := expected - p.count; missing > 3*math.Sqrt(expected) {
		return ratio(min(missing*period.Seconds(), p.sleeps*longestSwitch), p.running)
	}
	return 0
}

// bookDepartures puts some running time at the stacks where the thread went to sleep, and returns how much it placed.
func (s *sheet) bookDepartures(seconds float64, put func(cause.Cause, recording.StackID, float64)) float64 {
	var sleeps, timed float64
	for i := range s.items {
		if sleeps += s.items[i].sleeps; s.items[i].cause == cause.Sleep {
			timed += s.items[i].sleeps
		}
	}
	if seconds <= 0 || sleeps == 0 {
		return 0
	}
	// Setting a timer is what keeps interrupts off for long, above all on a virtual machine.
	onlyTimed := timed > sleeps/2
	if onlyTimed {
		sleeps = timed
	}
	for i := range s.items {
		if it := &s.items[i]; !onlyTimed || it.cause == cause.Sleep {
			put(cause.Sched, it.stack, seconds*it.sleeps/sleeps)
		}
	}
	return seconds
}
