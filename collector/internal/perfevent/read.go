//go:build linux

package perfevent

import (
	"lull/collector/internal/monotonic"
	"lull/collector/internal/symbols"
)

// Drain tells the resolver what processes have done since the last call, and
// then passes on the CPU samples in order of time. A sample's stacks are valid
// only during the call; those that came with a copy are unwound. It returns how many records did not fit the rings.
func (e *Events) Drain(resolver *symbols.Resolver, each func(Sample)) (lost uint64) {
	until := monotonic.Now()
	e.look()
	// Notices go first, or a sample from before an exec would send the resolver
	// to /proc for the mappings of the program after it.
	e.merge(until, func(r *ring) {
		// A sample that finds no room for its copy goes without one, and is not lost.
		if !r.isSample() && r.event != copyEvent && e.record.decode(r) {
			e.record.Notify(resolver)
			lost += e.record.Lost
		}
	})
	e.merge(until, func(r *ring) {
		if !r.isSample() || !e.record.decode(r) || e.record.Kind != CPUSample {
			return
		}
		sample := &e.record.Sample
		if r.event == copyEvent && decodeCopy(r.current, sample, &e.copy) {
			sample.User, sample.Unwound = resolver.Unwind(sample.PID, sample.Time, &e.copy, sample.User)
		}
		each(*sample)
	})
	e.release()
	return lost
}

// Read passes on every record up to a CLOCK_MONOTONIC time, in order of time.
// The record and its stacks are valid only during the call.
func (e *Events) Read(until uint64, each func(*Record)) {
	e.look()
	e.merge(until, func(r *ring) {
		if e.record.decode(r) {
			each(&e.record)
		}
		// The kernel reports a loss only when it is over.
		if r.event == switchEvent && r.position+uint64(len(r.current)) == r.fullAt {
			e.record = Record{Kind: SwitchGap, CPU: r.cpu, Sample: Sample{Time: r.time}}
			each(&e.record)
		}
	})
	e.release()
}

func (e *Events) look() {
	for _, r := range e.rings {
		r.look()
	}
}

func (e *Events) release() {
	for _, r := range e.rings {
		r.release()
	}
}

// merge visits the rings' records, earliest first.
func (e *Events) merge(until uint64, visit func(*ring)) {
	heap := e.pending[:0]
	for _, r := range e.rings {
		if r.rewind(); r.next(until) {
			heap = append(heap, r)
		}
	}
	e.pending = heap
	for i := len(heap)/2 - 1; i >= 0; i-- {
		siftDown(heap, i)
	}
	for len(heap) > 0 {
		visit(heap[0])
		if !heap[0].next(until) {
			heap[0] = heap[len(heap)-1]
			heap = heap[:len(heap)-1]
		}
		siftDown(heap, 0)
	}
}

// siftDown stands in for container/heap, whose interface allocates.
func siftDown(heap []*ring, parent int) {
	for child := 2*parent + 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].time < heap[child].time {
			child++
		}
		if heap[parent].time <= heap[child].time {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}
