//go:build linux

package ebpf

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lull/recording"
)

// No hook saw which thread read a request that was open before the recording. The kernel does keep when each thread
// last ran, and one that is stuck with a request has not run since about when that arrived.

const (
	// TCP gives a request's age to a jiffy, and the scheduler's clock is read to a tick.
	clockSlack = 20 * time.Millisecond
	// The two clocks also drift apart, by less than one part in driftPer.
	driftPer = 2000
	// A thread may work on a request for longestStart before it gets stuck.
	longestStart = 50 * time.Millisecond
)

// A sleeper is a thread that has not run since ranAt.
type sleeper struct {
	id    recording.ThreadID
	stack recording.StackID
	ranAt time.Duration
}

// An arrival is an open request, which stands for count of them.
type arrival struct {
	connection, count uint32
	at                time.Duration
}

// matchSleepers returns the holder of each connection's request, or nothing where the times leave a doubt.
// One thread alone in its stack may have stopped at such a time by chance. More that only went idle then show as a
// surplus, and the holders are those of the one stack whose number fits.
func matchSleepers(arrivals []arrival, sleepers []sleeper, now time.Duration) map[uint32]recording.ThreadID {
	slack := func(at time.Duration) time.Duration { return clockSlack + (now-at)/driftPer }
	early := func(s sleeper, r arrival) bool { return s.ranAt < r.at-slack(r.at) }
	fits := func(s sleeper, r arrival) bool { return !early(s, r) && s.ranAt <= r.at+longestStart+slack(r.at) }
	sleepers = slices.DeleteFunc(sleepers, func(s sleeper) bool {
		return !slices.ContainsFunc(arrivals, func(r arrival) bool { return fits(s, r) })
	})
	requests, byStack := 0, map[recording.StackID]int{}
	for _, r := range arrivals {
		requests += int(r.count)
	}
	for _, s := range sleepers {
		byStack[s.stack]++
	}
	sleepers = slices.DeleteFunc(sleepers, func(s sleeper) bool { return byStack[s.stack] == 1 })
	if len(sleepers) > requests {
		if maps.DeleteFunc(byStack, func(_ recording.StackID, n int) bool { return n > requests || 2*n <= requests }); len(byStack) > 1 {
			return nil
		}
		sleepers = slices.DeleteFunc(sleepers, func(s sleeper) bool { return byStack[s.stack] == 0 })
	}
	if 2*len(sleepers) <= requests {
		return nil
	}
	slices.SortFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	slices.SortFunc(sleepers, func(a, b sleeper) int { return cmp.Compare(a.ranAt, b.ranAt) })
	holders := map[uint32]recording.ThreadID{}
	for _, r := range arrivals {
		for len(sleepers) > 0 && early(sleepers[0], r) {
			sleepers = sleepers[1:]
		}
		if len(sleepers) > 0 && fits(sleepers[0], r) {
			holders[r.connection], sleepers = sleepers[0].id, sleepers[min(len(sleepers), int(r.count)):]
		}
	}
	return holders
}

// findEarlierHolders gives the requests that were read before the recording to their threads. It follows unwindHolders.
func (s *source) findEarlierHolders(slice *recording.Slice) {
	threads, known := s.Builder.Run.Threads, s.requests.earlier
	unplaced := func(r *recording.RequestSpan) bool {
		return r.Has(recording.RequestEarlier) && r.Has(recording.RequestParked) && !r.Has(recording.RequestClient)
	}
	arrivals := map[recording.ThreadID][]arrival{}
	for i := range slice.RequestSpans {
		if r := &slice.RequestSpans[i]; unplaced(r) && r.Has(recording.RequestOpen) && r.Length() > longHeld {
			began, _ := slice.RequestBounds(r)
			arrivals[threads[r.Thread].Leader] = append(arrivals[threads[r.Thread].Leader], arrival{r.Connection, r.Count, began})
		}
	}
	if s.requests.earlier = map[uint32]recording.ThreadID{}; len(arrivals)+len(known) == 0 {
		return
	}
	sleepers := map[recording.ThreadID][]sleeper{}
	for i := range s.threads.values {
		cycle := &s.threads.values[i].Cycle
		if t := s.registry.watched[cycle.Key.Thread]; t != nil && t.ranAt != 0 && t.unwoundAt == cycle.Off && cycle.Woken < cycle.Off {
			sleepers[threads[t.id].Leader] = append(sleepers[threads[t.id].Leader], sleeper{t.id, t.sleeps.taken[cycle.Off].stack, s.Clock.At(t.ranAt)})
		}
	}
	for process, all := range arrivals {
		maps.Copy(s.requests.earlier, matchSleepers(all, sleepers[process], slice.End))
	}
	for i := range slice.RequestSpans {
		r := &slice.RequestSpans[i]
		// A holder that wakes to look at the time is the holder still.
		if holder := cmp.Or(known[r.Connection], s.requests.earlier[r.Connection]); holder != 0 && unplaced(r) {
			if r.Thread, r.Flags = holder, r.Flags&^recording.RequestParked; r.Has(recording.RequestOpen) {
				s.requests.earlier[r.Connection] = holder
			}
		}
	}
}
