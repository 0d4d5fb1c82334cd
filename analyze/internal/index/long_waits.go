package index

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"lull/recording"
)

// A LongWait is a row of slices that a thread spent in one wait, and has no entries in.
type LongWait struct {
	Wait        recording.Time
	First, Last int // slices; last is not included
}

// joinOpenWaits gives each wait that crosses a cut the waker and stack of its last part, and finds the long waits.
func (r *Run) joinOpenWaits() {
	r.open = make([]map[recording.ThreadID]recording.Time, len(r.Slices))
	type sequel struct {
		slice  int             // the thread's next slice with an entry; 0 for none
		ending *recording.Time // the last known part of the wait that it begins in
	}
	sequels := make([]sequel, len(r.Threads))
	for i := len(r.Slices) - 1; i >= 0; i-- {
		times := r.Slices[i].Times
		for _, t := range times {
			if t.Flags&recording.Open == 0 {
				continue
			}
			next := sequels[t.Thread]
			if next.ending != nil {
				t.Wake, t.Peer, t.Stack = next.ending.Wake, next.ending.Peer, cmp.Or(next.ending.Stack, t.Stack)
			}
			if r.open[i] == nil {
				r.open[i] = map[recording.ThreadID]recording.Time{}
			}
			r.open[i][t.Thread] = t
			r.addLongWait(t, i+1, cmp.Or(next.slice, len(r.Slices)))
		}
		for j := range times {
			t := &times[j]
			next := &sequels[t.Thread]
			if next.slice != i {
				*next = sequel{slice: i}
			}
			if t.State == recording.Blocked && t.Flags&recording.Resumed != 0 {
				next.ending = t
			} else if t.Flags&recording.Open != 0 && t.Duration >= r.Slices[i].Length() {
				next.ending = new(r.open[i][t.Thread])
			}
		}
	}
	slices.Reverse(r.LongWaits)
}

func (r *Run) addLongWait(wait recording.Time, first, last int) {
	if end := r.Threads[wait.Thread].End; end != 0 {
		last = min(last, sort.Search(len(r.Slices), func(i int) bool { return r.Slices[i].Start >= end }))
	}
	if first < last {
		wait.Count = 0
		r.LongWaits = append(r.LongWaits, LongWait{Wait: wait, First: first, Last: last})
	}
}

// Entry returns a slice's nth time, with what later slices learnt of it.
func (r *Run) Entry(slice, n int) *recording.Time {
	t := &r.Slices[slice].Times[n]
	if t.Flags&recording.Open == 0 {
		return t
	}
	joined, known := *t, r.open[slice][t.Thread]
	joined.Wake, joined.Peer, joined.Stack = known.Wake, known.Peer, known.Stack
	return &joined
}

// Life returns the part of a stretch of time in which a thread was watched. It may be empty.
func (r *Run) Life(id recording.ThreadID, from, to time.Duration) (start, end time.Duration) {
	thread := &r.Threads[id]
	start = min(max(thread.Start, from), to)
	return start, max(start, min(cmp.Or(thread.End, to), to))
}
