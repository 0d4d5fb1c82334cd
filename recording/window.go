package recording

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"
)

// Window returns a copy of the whole slices that overlap the time from from
// up to to. It shares no memory that can change with r.
//
// Times stay as they are. The copy has every Series, and only the frames,
// stacks and threads that it uses, under new IDs. Waits that are open at its
// start get an entry in its first slice. Phases are clipped, and a run or phase
// that lost a part loses the figures that describe it whole, such as its Work.
func (r *Run) Window(from, to time.Duration) *Run {
	first := r.firstEndingAfter(from)
	last := first
	for last < len(r.Slices) && r.Slices[last].Start < to && from < to {
		last++
	}
	c := newCopier(r)
	window := c.builder.Run
	for i := first; i < last; i++ {
		slice := r.Slices[i]
		if i == first {
			slice.Times = r.timesWithOpenWaits(first)
		}
		window.Slices = append(window.Slices, c.slice(slice))
	}
	switch {
	case len(r.Slices) == 0:
		if from > 0 || to < r.End() {
			window.clip(from, to)
		}
	case first == last:
		window.clip(0, 0)
	case last-first < len(r.Slices):
		window.clip(window.Start(), window.End())
	}
	return window
}

// DropBefore discards the slices that end at or before at, and clips phases
// and carries open waits as Window does. The last slice always stays, since it
// must hold those waits. Tables and IDs do not change.
func (r *Run) DropBefore(at time.Duration) {
	first := min(r.firstEndingAfter(at), len(r.Slices)-1)
	if first <= 0 {
		return
	}
	r.Slices[first].Times = r.timesWithOpenWaits(first)
	r.Slices = slices.Delete(r.Slices, 0, first)
	r.clip(r.Start(), maxTime)
}

func (r *Run) firstEndingAfter(at time.Duration) int {
	return sort.Search(len(r.Slices), func(i int) bool { return r.Slices[i].End > at })
}

// timesWithOpenWaits returns the Times of a slice, plus one for each thread
// that spends it in a wait left Open by an earlier slice.
func (r *Run) timesWithOpenWaits(index int) []Time {
	open := map[ThreadID]Time{}
	for i, slice := range r.Slices[:index+1] {
		for _, t := range slice.Times {
			delete(open, t.Thread)
		}
		for _, t := range slice.Times {
			if t.Flags&Open != 0 && i < index {
				open[t.Thread] = t
			}
		}
	}
	slice := &r.Slices[index]
	times := slices.Clip(slice.Times)
	for _, id := range slices.Sorted(maps.Keys(open)) {
		end := min(cmp.Or(r.Threads[id].End, slice.End), slice.End)
		if end <= slice.Start {
			continue
		}
		wait := open[id]
		wait.Flags &^= Resumed
		wait.Count, wait.Duration = 0, end-slice.Start
		times = append(times, wait)
	}
	return times
}

// clip makes the Info describe only a part of its run.
func (info *Info) clip(from, to time.Duration) {
	info.Work, info.Usage = nil, nil
	var kept []Phase
	for _, phase := range info.Phases {
		start, end := max(phase.Start, from), min(phase.End, to)
		switch {
		case from < to && start == phase.Start && end == phase.End:
			kept = append(kept, phase)
		case start < end:
			kept = append(kept, Phase{Name: phase.Name, Start: start, End: end, Unmeasured: phase.Unmeasured})
		}
	}
	info.Phases = kept
}
