package recording

import (
	"slices"
)

// Select returns a copy of r whose workload is the threads for which keep is
// true. The others become outsiders, and stay only as peers, as issuers of
// requests, and with their spans and samples if the workload's waits lead to them.
// keep is given each thread's leader. The copy has only the series for
// which series is true, since some describe the workload that r had.
func (r *Run) Select(keep func(leader *Thread) bool, series func(Series) bool) *Run {
	return r.SelectThreads(func(thread *Thread) bool { return keep(&r.Threads[thread.Leader]) }, series)
}

// SelectThreads is Select, with each thread given to keep itself.
func (r *Run) SelectThreads(keep func(*Thread) bool, series func(Series) bool) *Run {
	kept := make([]bool, len(r.Threads))
	for id := range r.Threads {
		kept[id] = !r.Threads[id].Outside && keep(&r.Threads[id])
	}
	split := r.splitsProcess(kept)
	c, awaited := newCopier(r), r.AwaitedBy(kept)
	run, served := c.builder.Run, map[ObjectID]bool{}
	for _, slice := range r.Slices {
		for _, t := range slice.RequestTotals {
			served[t.Server] = served[t.Server] || awaited[t.Thread] && !t.Client
		}
	}
	run.Series, run.Machine = nil, false
	for i, slice := range r.Slices {
		if i == len(r.Slices)-1 {
			slice.Spans = slices.Concat(slice.Spans, r.unendedWaits(kept))
		}
		slice.Spans = slices.DeleteFunc(slices.Clone(slice.Spans), func(s Span) bool { return !awaited[s.Thread] })
		slice.OutsideSamples = slices.DeleteFunc(slices.Concat(slice.Samples, slice.OutsideSamples), func(s Sample) bool { return kept[s.Thread] || !awaited[s.Thread] })
		slice.Times = slices.DeleteFunc(slices.Clone(slice.Times), func(t Time) bool { return !kept[t.Thread] })
		slice.Samples = slices.DeleteFunc(slices.Clone(slice.Samples), func(s Sample) bool { return !kept[s.Thread] })
		slice.Activity = slices.DeleteFunc(slices.Clone(slice.Activity), func(a Activity) bool { return !kept[a.Thread] })
		slice.RequestTotals = slices.DeleteFunc(slices.Clone(slice.RequestTotals), func(t RequestTotal) bool { return !awaited[t.Thread] })
		slice.RequestSpans = slices.DeleteFunc(slices.Clone(slice.RequestSpans), func(p RequestSpan) bool { return !awaited[p.Thread] })
		slice.Listeners = slices.DeleteFunc(slices.Clone(slice.Listeners), func(l Listener) bool { return !awaited[l.Process] && !served[l.Server] })
		slice.Counts = slices.DeleteFunc(slices.Clone(slice.Counts), func(n Count) bool { return !series(r.Series[n.Series]) })
		slice.Objects = slice.Objects.of(kept, split)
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

// unendedWaits returns spans of the last slice for the waits that never end, of the threads that are not kept. Their times, which tell of those, are dropped.
func (r *Run) unendedWaits(kept []bool) (spans []Span) {
	last := &r.Slices[len(r.Slices)-1]
	for _, wait := range r.UnendedWaits() {
		span, thread := wait.Span, &r.Threads[wait.Thread]
		if span.From, span.To = last.Ticks.Units(wait.From), last.Ticks.Units(wait.To); span.From < span.To && last.Ticks.Step > 0 && !kept[wait.Thread] && !thread.Outside && thread.End == 0 {
			spans = append(spans, span)
		}
	}
	return spans
}

// AwaitedBy adds to a set of threads all that its waits and calls lead to.
func (r *Run) AwaitedBy(threads []bool) []bool {
	wakers := map[ThreadID][]ThreadID{}
	for _, slice := range r.Slices {
		for _, span := range slice.Spans {
			if span.State == Blocked && span.Peer != 0 {
				wakers[span.Thread] = append(wakers[span.Thread], span.Peer)
			}
		}
	}
	r.linkConnections(wakers)
	awaited := make([]bool, len(threads))
	var pending []ThreadID
	for id, member := range threads {
		if member {
			pending = append(pending, ThreadID(id))
		}
	}
	for i := 0; i < len(pending); i++ {
		if id := pending[i]; !awaited[id] {
			awaited[id], pending = true, append(pending, wakers[id]...)
		}
	}
	return awaited
}

// linkConnections leads from each caller to the server at the other end, and from that to all its threads, any of which may work on a request.
func (r *Run) linkConnections(leads map[ThreadID][]ThreadID) {
	servers, linked := map[uint32]ThreadID{}, map[[2]ThreadID]bool{}
	link := func(from, to ThreadID) {
		if to != 0 && !linked[[2]ThreadID{from, to}] {
			linked[[2]ThreadID{from, to}], leads[from] = true, append(leads[from], to)
		}
	}
	serves := map[ThreadID]bool{}
	for _, slice := range r.Slices {
		for _, p := range slice.RequestSpans {
			if !p.Has(RequestClient) && p.Connection != 0 {
				servers[p.Connection], serves[r.Threads[p.Thread].Leader] = r.Threads[p.Thread].Leader, true
				link(p.Thread, r.Threads[p.Thread].Leader)
			}
		}
	}
	for _, slice := range r.Slices {
		for _, p := range slice.RequestSpans {
			if p.Has(RequestClient) {
				link(p.Thread, servers[p.Connection])
			}
		}
	}
	for id, thread := range r.Threads {
		if serves[thread.Leader] {
			link(thread.Leader, ThreadID(id))
		}
	}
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
	for i := range s.Objects.System {
		move(&s.Objects.System[i].Name)
	}
	for i := range s.Requests {
		move(&s.Requests[i].Device)
	}
	return s
}
