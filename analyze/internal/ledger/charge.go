package ledger

import (
	"cmp"
	"slices"
	"time"
)

// leastRate is the weight of a thread that does nothing, so that time with no worker goes to those alive.
const leastRate = 1e-3

// A turn is a thread's birth or end within a slice.
type turn struct {
	at    time.Duration
	sheet *sheet
	ends  bool
}

// charge shares a slice among the sheets: each instant among those alive, by
// their rates. It returns the seconds in which nobody was.
func charge(sheets []*sheet, from, to time.Duration, turns *[]turn) (vacant float64) {
	// Rates are whole numbers here, since a float sum would drift as large ones come and go.
	weight := func(s *sheet) int64 { return int64(min(max(s.rate, leastRate), 1e11) / leastRate) }
	*turns = (*turns)[:0]
	for _, s := range sheets {
		if s.end > s.start {
			*turns = append(*turns, turn{s.start, s, false}, turn{s.end, s, true})
		}
	}
	slices.SortStableFunc(*turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	var alive int64
	var perWeight float64 // the seconds that a unit of weight has earned so far
	now := from
	for _, t := range *turns {
		if span := (t.at - now).Seconds(); alive > 0 {
			perWeight += span / float64(alive)
		} else {
			vacant += span
		}
		now = t.at
		if w := weight(t.sheet); t.ends {
			alive, t.sheet.charge = alive-w, (perWeight-t.sheet.charge)*float64(w)
		} else {
			alive, t.sheet.charge = alive+w, perWeight
		}
	}
	vacant += (to - now).Seconds()

	var sum float64
	for _, s := range sheets {
		sum += s.charge
	}
	if sum <= 0 {
		return (to - from).Seconds()
	}
	for _, s := range sheets {
		s.spread(s.charge * ((to - from).Seconds() - vacant) / sum)
	}
	return vacant
}

// spread splits a worker's charge as its own time was. The time that it gave up
// to other workers is first of all the waits that yield, since those were waits for them.
func (s *sheet) spread(charge float64) {
	if s.charge = charge; charge <= 0 {
		return
	}
	total := s.total()
	displaced := min(s.yields, max(0, total-charge))
	if total-displaced < total*1e-9 {
		displaced = 0
	}
	factor := charge / (total - displaced)
	for c := range s.factor {
		s.factor[c] = factor
	}
	if s.yields > 0 {
		s.yieldFactor = -factor * displaced / s.yields
	}
}
