package recording

import "slices"

// Select returns a copy of r whose workload is the threads for which keep is
// true. The others become outsiders, and stay only as peers and as issuers of
// requests. keep is given each thread's leader. The copy has only the series for
// which series is true, since some describe the workload that r had.
func (r *Run) Select(keep func(leader *Thread) bool, series func(Series) bool) *Run {
	kept := make([]bool, len(r.Threads))
	for id, thread := range r.Threads {
		kept[id] = !thread.Outside && keep(&r.Threads[thread.Leader])
	}
	c := newCopier(r)
	run := c.builder.Run
	run.Series = nil
	for _, slice := range r.Slices {
		slice.Times = slices.DeleteFunc(slices.Clone(slice.Times), func(t Time) bool { return !kept[t.Thread] })
		slice.Samples = slices.DeleteFunc(slices.Clone(slice.Samples), func(s Sample) bool { return !kept[s.Thread] })
		slice.Activity = slices.DeleteFunc(slices.Clone(slice.Activity), func(a Activity) bool { return !kept[a.Thread] })
		slice.Counts = slices.DeleteFunc(slices.Clone(slice.Counts), func(n Count) bool { return !series(r.Series[n.Series]) })
		run.Slices = append(run.Slices, c.renumber(c.slice(slice)))
	}
	for _, one := range r.Series {
		if series(one) {
			c.builder.Series(one.Name, one.Of)
		}
	}
	for old, id := range c.threads {
		run.Threads[id].Outside = old == 0 || !kept[old]
	}
	return run
}

// renumber moves a copied slice's series to the builder's table.
func (c *copier) renumber(s Slice) Slice {
	move := func(id *SeriesID) {
		old := c.source.Series[*id]
		*id = c.builder.Series(old.Name, old.Of)
	}
	for i := range s.Counts {
		move(&s.Counts[i].Series)
	}
	for i := range s.Requests {
		move(&s.Requests[i].Device)
	}
	return s
}
