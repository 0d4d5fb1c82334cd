package attribute

import (
	"cmp"
	"slices"
	"time"
)

// leastRate is the weight of a thread that does nothing, so that time with no worker goes to those alive.
const leastRate = 1e-3

// A lifeEvent is a thread's birth or end within a slice.
type lifeEvent struct {
	at     time.Duration
	thread *Thread
	ends   bool
}

// charge shares a slice among the threads: each instant among those alive, by
// their rates. It returns the seconds in which nobody was.
func charge(threads []*Thread, from, to time.Duration, events *[]lifeEvent) (vacant float64) {
	// Rates are whole numbers here, since a float sum would drift as large ones come and go.
	weight := func(s *Thread) int64 { return int64(min(max(s.rate, leastRate), 1e11) / leastRate) }
	*events = (*events)[:0]
	for _, s := range threads {
		if s.End > s.Start {
			*events = append(*events, lifeEvent{s.Start, s, false}, lifeEvent{s.End, s, true})
		}
	}
	slices.SortStableFunc(*events, func(a, b lifeEvent) int { return cmp.Compare(a.at, b.at) })
	var alive int64
	var perWeight float64 // the seconds that a unit of weight has earned so far
	now := from
	for _, t := range *events {
		if spent := (t.at - now).Seconds(); alive > 0 {
			perWeight += spent / float64(alive)
		} else {
			vacant += spent
		}
		now = t.at
		if w := weight(t.thread); t.ends {
			alive, t.thread.Charge = alive-w, (perWeight-t.thread.Charge)*float64(w)
		} else {
			alive, t.thread.Charge = alive+w, perWeight
		}
	}
	vacant += (to - now).Seconds()

	var sum float64
	for _, s := range threads {
		sum += s.Charge
	}
	if sum <= 0 {
		return (to - from).Seconds()
	}
	for _, s := range threads {
		s.Charge *= ((to - from).Seconds() - vacant) / sum
	}
	return vacant
}

// spread splits a worker's charge as its own time was. The time that it gave up
// to other workers is first of all the waits for a child or a pipe, since those were waits for them.
func (s *Thread) spread() {
	var total, forOthers float64
	for _, spent := range s.Times {
		if total += spent.Seconds; spent.forOther {
			forOthers += spent.Seconds
		}
	}
	displaced := min(forOthers, max(0, total-s.Charge))
	if total-displaced < total*1e-9 {
		displaced = 0
	}
	for i := range s.Times {
		spent := &s.Times[i]
		if spent.Wall = spent.Seconds * s.Charge / (total - displaced); spent.forOther {
			spent.Wall *= 1 - displaced/forOthers
		}
	}
}
