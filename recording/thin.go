package recording

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// mostBrief is how many threads may be born and end within one slice before they are folded.
const mostBrief = 100

// NoteFolded is the one of Info.Notes that tells of folded threads.
const NoteFolded = "Short-lived processes were too many to keep each. Those of one name are summed, so their time is right and their number is too low."

// Thin returns a copy of r whose slices are merged to a length, at multiples of that length by the clock. Totals stay exact, and fewer ticks are kept.
//
// Where many threads are born and end within a slice, those that hold no tick are folded: like ones become one thread, which lives as long as they did together.
func (r *Run) Thin(length time.Duration) *Run {
	c, open, origin := newCopier(r), openWaits{}, r.tickOrigin()
	run := c.builder.Run
	run.Series = nil
	for _, series := range r.Series {
		c.builder.Series(series.Name, series.Of)
	}
	bucket := func(s *Slice) time.Time { return r.Started.Add(s.Start + s.Length()/2).Truncate(length) }
	for rest := r.Slices; len(rest) > 0; {
		count, coarsest := 1, rest[0].Ticks
		for ; count < len(rest) && bucket(&rest[count]).Equal(bucket(&rest[0])) && rest[count].Ticks.continues(coarsest); count++ {
			if rest[count].Ticks.Step > coarsest.Step {
				coarsest = rest[count].Ticks
			}
		}
		run.Slices = append(run.Slices, c.folded(r.merge(rest[:count], open, origin)))
		rest = rest[count:]
	}
	return run
}

// tickOrigin returns one of the run's widest ticks. It is chosen by the clock, so that runs which are thinned apart keep ticks in common.
func (r *Run) tickOrigin() time.Duration {
	var widest Ticks
	for i := range r.Slices {
		if r.Slices[i].Ticks.Step > widest.Step {
			widest = r.Slices[i].Ticks
		}
	}
	if widest.Step == 0 {
		return 0
	}
	byClock := time.Duration(r.Started.Add(widest.First).UnixNano()) % (TickUnit << 24)
	return widest.First - byClock/widest.period()*widest.period()
}

// folded copies a slice, with its brief threads folded if they are many.
func (c *copier) folded(s Slice) Slice {
	brief := c.briefThreads(&s)
	if len(brief) <= mostBrief {
		return c.renumber(c.slice(s))
	}
	threads, run := c.source.Threads, c.builder.Run
	sums := map[Thread]ThreadID{}
	// In this order, leaders come before their threads.
	for _, old := range slices.SortedFunc(maps.Keys(brief), func(a, b ThreadID) int {
		return cmp.Or(cmp.Compare(threads[a].Start, threads[b].Start), cmp.Compare(a, b))
	}) {
		thread, leader := threads[old], &threads[threads[old].Leader]
		kind, life := Thread{Name: thread.Name, Process: thread.Process, Cgroup: leader.Cgroup, Labels: leader.Labels}, thread.End-thread.Start
		if thread.Leader != old {
			kind.Leader = c.thread(thread.Leader)
		}
		id, known := sums[kind]
		if known && run.Threads[id].End-run.Threads[id].Start+life <= s.Length() {
			sum := &run.Threads[id]
			over := max(0, sum.End+life-s.End)
			sum.Start, sum.End = sum.Start-over, sum.End+life-over
		} else {
			thread.Leader = kind.Leader
			id = c.builder.Thread(thread)
			sums[kind] = id
		}
		c.threads[old] = id
	}
	c.builder.Note(NoteFolded)
	s.Spans = slices.DeleteFunc(slices.Clone(s.Spans), func(span Span) bool { return brief[span.Thread] })
	s = c.renumber(c.slice(s))
	for i, t := range s.Times {
		if run.Threads[t.Thread].End != 0 {
			s.Times[i].Flags &^= Open
		}
	}
	return run.merge([]Slice{s}, openWaits{}, s.Ticks.First)
}

// briefThreads returns the threads that were born and ended within a slice, and that no path through its ticks leads to.
func (c *copier) briefThreads(s *Slice) map[ThreadID]bool {
	threads, brief := c.source.Threads, map[ThreadID]bool{}
	for _, t := range s.Times {
		if thread := &threads[t.Thread]; !thread.Outside && thread.Start >= s.Start && thread.End != 0 && thread.End <= s.End {
			brief[t.Thread] = true
		}
	}
	if len(brief) <= mostBrief {
		return nil
	}
	keep := func(id ThreadID) {
		delete(brief, id)
		delete(brief, threads[id].Leader)
	}
	for _, span := range s.Spans {
		if span.Via != ViaFork {
			keep(span.Thread)
			keep(span.Peer)
		}
	}
	for _, request := range s.RequestSpans {
		keep(request.Thread)
		keep(request.Finisher)
	}
	for _, t := range s.Times {
		if !brief[t.Thread] {
			keep(t.Thread)
		}
	}
	return brief
}
