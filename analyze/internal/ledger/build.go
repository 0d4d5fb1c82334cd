package ledger

import (
	"slices"

	"lull/analyze/cause"
	"lull/recording"
)

// Account returns the ledger of the slices from first up to last.
func (r *Run) Account(first, last int, grain Grain, timeline bool) *Book {
	b := newBuilder(r, grain.And(r.Grain), first, last)
	nextPark := 0
	for b.slice = first; b.slice < last; b.slice++ {
		b.parked = slices.DeleteFunc(b.parked, func(p *park) bool {
			if p.last <= b.slice {
				b.parkOf[p.wait.Thread] = nil
			}
			return p.last <= b.slice
		})
		for ; nextPark < len(r.parks) && r.parks[nextPark].first <= b.slice; nextPark++ {
			if p := &r.parks[nextPark]; p.last > b.slice {
				b.parked, b.parkOf[p.wait.Thread] = append(b.parked, p), p
				b.bookPark(p, first, last)
			}
		}
		if timeline {
			b.point = map[cause.Cause]float64{}
			b.result.Timeline = append(b.result.Timeline, b.point)
		}
		b.account()
	}
	return b.finish()
}

// A builder holds the state of Account.
type builder struct {
	*Run
	totals
	grain Grain
	slice int

	parked []*park
	parkOf []*park // by thread
	// sheets are the slice's, byThread finds them, and spare ones await reuse.
	sheets, byThread, spare []*sheet
	turns                   []turn
	edges                   map[[2]recording.ThreadID]*edge
}

func newBuilder(r *Run, grain Grain, first, last int) *builder {
	b := &builder{
		Run: r, grain: grain, edges: map[[2]recording.ThreadID]*edge{},
		parkOf: make([]*park, len(r.Threads)), byThread: make([]*sheet, len(r.Threads)),
	}
	b.openTotals(first, last)
	return b
}

func (b *builder) account() {
	slice := &b.Slices[b.slice]
	b.fillSheets(slice)
	b.book(0, cause.Unknown, 0, charge(b.sheets, slice.Start, slice.End, &b.turns))
	follow(b.linkWaits(), slice.Length().Seconds()*1e-6)
	b.passOnHandoffs()
	b.bookSlice(slice)
	for _, s := range b.sheets {
		b.byThread[s.thread] = nil
	}
	b.spare, b.sheets = append(b.spare, b.sheets...), b.sheets[:0]
}

func (b *builder) fillSheets(slice *recording.Slice) {
	// A parked thread that weighs less than this part of the heaviest worker is left out.
	const negligible = 1e-5
	var heaviest float64
	for _, worker := range b.rates[b.slice] {
		b.newSheet(worker.thread).rate = worker.rate
		if s := b.byThread[worker.thread]; s.start == slice.Start && s.end == slice.End {
			heaviest = max(heaviest, worker.rate)
		}
	}
	for n := range slice.Times {
		t := b.entry(b.slice, n)
		b.enter(b.byThread[t.Thread], t)
		b.observe(t)
	}
	for _, sample := range slice.Samples {
		if s := b.byThread[sample.Thread]; s != nil && sample.Count > 0 {
			s.samples = append(s.samples, sample)
		}
	}
	for _, s := range b.sheets {
		s.close()
	}
	for _, p := range b.parked {
		if b.Threads[p.wait.Thread].End == 0 || p.last > b.slice+1 {
			heaviest = max(heaviest, p.rate)
		}
	}
	for _, p := range b.parked {
		if p.rate >= negligible*heaviest {
			b.sheetOfPeer(p.wait.Thread).rate = p.rate
		}
	}
}

func (b *builder) newSheet(thread recording.ThreadID) *sheet {
	s := &sheet{}
	if n := len(b.spare) - 1; n >= 0 {
		s, b.spare = b.spare[n], b.spare[:n]
	}
	*s = sheet{thread: thread, items: s.items[:0], samples: s.samples[:0]}
	s.start, s.end = b.life(thread, b.Slices[b.slice].Start, b.Slices[b.slice].End)
	b.sheets, b.byThread[thread] = append(b.sheets, s), s
	return s
}

// sheetOfPeer returns a thread's sheet, and makes one if the thread has no entries in the slice.
func (b *builder) sheetOfPeer(thread recording.ThreadID) *sheet {
	if s := b.byThread[thread]; s != nil {
		return s
	}
	s := b.newSheet(thread)
	s.parked = true
	if p := b.parkOf[thread]; p != nil {
		wait := p.wait
		wait.Duration = s.end - s.start
		b.enter(s, &wait)
	}
	return s
}
