//go:build linux

package proc

import (
	"time"

	"lull/collector/internal/tally"
)

// booked is the part of a thread's totals that earlier slices hold.
type booked struct {
	// running and queued may be ahead of the scheduler's totals, which lag, or
	// behind them, where a slice had no room. Later slices make up the difference.
	running, queued time.Duration
	sched           schedstat
	counters        tally.Counters
	waits           uint64
	asleep          bool
	// open is true while the last entry is an Open wait.
	open bool
}

// A reading is what is known of a thread at the end of a slice.
type reading struct {
	life  time.Duration // within the slice
	sched schedstat
	// stalled is how long it is known to have been in the run queue without that being counted yet.
	stalled time.Duration
	// mayHaveBlocked is false if it is known to have been running or ready throughout.
	mayHaveBlocked bool
	inQueue        bool
}

// book splits a thread's life within a slice into three parts that sum to it.
func (b *booked) book(r reading) (running, queued, blocked time.Duration) {
	running = max(0, r.sched.running-b.running)
	queued = max(0, r.sched.queued+r.stalled-b.queued)
	if busy := running + queued; busy > r.life {
		running = time.Duration(float64(r.life) * float64(running) / float64(busy))
		queued = r.life - running
	}
	rest := r.life - running - queued
	switch {
	case r.mayHaveBlocked:
		blocked = rest
	case r.inQueue:
		queued += rest
	default:
		running += rest
	}
	b.running += running
	b.queued += queued
	// Time that a hypervisor or an interrupt took never reaches the totals, so no more is awaited than can be late.
	late := time.Duration(0)
	if !r.mayHaveBlocked {
		late = min(rest, tick)
	}
	b.running = min(b.running, r.sched.running+late)
	if !r.inQueue {
		b.queued = min(b.queued, r.sched.queued)
	}
	return running, queued, blocked
}
