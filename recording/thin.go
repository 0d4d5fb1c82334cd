package recording

import (
	"cmp"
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
	source := *r
	source.Objects = append(slices.Clip(r.Objects), Object{Kind: ObjectFile}, Object{Kind: ObjectFolder}, Object{Kind: ObjectPipe})
	c, open := newCopier(&source), openWaits{}
	run := c.builder.Run
	run.Series = nil
	for _, series := range r.Series {
		c.builder.Series(series.Name, series.Of)
	}
	bucket := func(s *Slice) time.Time { return r.Started.Add(s.Start + s.Length()/2).Truncate(length) }
	for rest := r.Slices; len(rest) > 0; {
		count := 1
		for count < len(rest) && bucket(&rest[count]).Equal(bucket(&rest[0])) && (rest[count].Ticks.Step == 0) == (rest[0].Ticks.Step == 0) {
			count++
		}
		merged := fewerTicks(r.merge(rest[:count], open, rest[0].Ticks.First))
		source.fewerObjects(&merged, ObjectID(len(r.Objects)))
		merged.Times = fewerPeers(merged.Times, merged.Length())
		run.Slices = append(run.Slices, c.folded(merged))
		rest = rest[count:]
	}
	return run
}

// isSlight reports whether an entry is under a thousandth of its slice. One of no length is a birth.
func isSlight(t *Time, length time.Duration) bool {
	return t.Duration > 0 && t.Duration < length/1000 && t.Flags&(Open|Resumed) == 0
}

// fewerPeers shortens a long list. A slight entry no longer names its peer, nor ready time the wait before it.
func fewerPeers(times []Time, length time.Duration) []Time {
	const mostTimes = 1000
	if len(times) <= mostTimes {
		return times
	}
	for i := range times {
		if t := &times[i]; isSlight(t, length) {
			if t.Peer = 0; t.State == Waking || t.State == Queued || t.State == Handoff {
				t.Stack, t.Object = 0, 0
			}
		}
	}
	return sumRows(times, Time.kind, func(sum, t *Time) bool { return addCount(&sum.Count, t.Count) && addTimes(&sum.Duration, t.Duration) })
}

// fewerTicks halves the ticks of a slice of many threads or requests. Fewer still would put the wrong root first, since what is open at one tick mostly shares its fate.
func fewerTicks(s Slice) Slice {
	const mostSpans = 1500
	if len(s.RequestSpans)+len(slices.DeleteFunc(slices.Clone(s.Spans), func(span Span) bool { return span.Via == ViaFork })) > mostSpans {
		part := []Slice{s}
		s.RequestSpans = nil
		mergeSpans(&s, part, s.Ticks.First, mergedTicks/2)
		mergeRequests(&s, part)
	}
	return s
}

// fewerObjects bounds a slice of many files, folders and pipes. It keeps those of long waits, and those on which each program spent
// most time or moved most bytes. The others are summed by kind, in the objects that follow the ID sums.
func (r *Run) fewerObjects(s *Slice, sums ObjectID) {
	const mostCalls, mostOfProgram = 256, 8
	if len(s.Objects.Calls) <= mostCalls {
		return
	}
	kept := map[Object]bool{}
	for _, order := range []func(a, b Calls) int{
		func(a, b Calls) int { return cmp.Compare(b.Time, a.Time) },
		func(a, b Calls) int { return cmp.Compare(b.Bytes, a.Bytes) },
	} {
		taken := map[string]int{}
		for _, c := range slices.SortedStableFunc(slices.Values(s.Objects.Calls), order) {
			if program := r.Threads[c.Process].Process; taken[program] < mostOfProgram && order(c, Calls{}) != 0 {
				kept[r.Thing(c.Object)] = true
				taken[program]++
			}
		}
	}
	for _, span := range s.Spans {
		kept[r.Thing(span.Object)] = true
	}
	for _, t := range s.Times {
		if !isSlight(&t, s.Length()) {
			kept[r.Thing(t.Object)] = true
		}
	}
	summed := func(id ObjectID) ObjectID {
		if object := r.Thing(id); !kept[object] && object.Kind >= ObjectFile && object.Kind <= ObjectPipe {
			return sums + ObjectID(object.Kind)
		}
		return id
	}
	for i := range s.Times {
		s.Times[i].Object = summed(s.Times[i].Object)
	}
	use := &s.Objects
	for i := range use.Calls {
		use.Calls[i].Object = summed(use.Calls[i].Object)
	}
	for i := range use.Latencies {
		use.Latencies[i].Object = summed(use.Latencies[i].Object)
	}
	use.Readings = slices.DeleteFunc(use.Readings, func(reading Reading) bool { return summed(reading.Object) != reading.Object })
	s.Objects = mergeObjectUse([]Slice{*s})
}

// folded copies a slice, with its brief threads folded if they are many.
func (c *copier) folded(s Slice) Slice {
	brief, order := c.briefThreads(&s)
	if len(order) <= mostBrief {
		return c.renumber(c.slice(s))
	}
	threads, run := c.source.Threads, c.builder.Run
	sums := map[Thread]ThreadID{}
	for _, old := range order {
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
	var spans []Span
	for _, span := range s.Spans {
		if !brief[span.Thread] {
			spans = append(spans, span)
		}
	}
	// Each has a row of these, which is summed before it is copied.
	var activity []Activity
	rows := map[ThreadID]int{}
	for _, a := range s.Activity {
		if at, known := rows[c.thread(a.Thread)]; known && brief[a.Thread] {
			activity[at].add(&a)
		} else {
			rows[c.thread(a.Thread)], activity = len(activity), append(activity, a)
		}
	}
	s.Spans, s.Activity = spans, activity
	s = c.renumber(c.slice(s))
	for i, t := range s.Times {
		if run.Threads[t.Thread].End != 0 {
			s.Times[i].Flags &^= Open
		}
	}
	return run.merge([]Slice{s}, openWaits{}, s.Ticks.First)
}

// briefThreads marks the threads that were born and ended within a slice, and that no path through its ticks leads to. It also lists them, leaders first.
func (c *copier) briefThreads(s *Slice) (brief []bool, order []ThreadID) {
	if len(s.Times)+len(s.Activity) <= mostBrief {
		return nil, nil
	}
	threads := c.source.Threads
	brief = make([]bool, len(threads))
	each := func(visit func(ThreadID)) {
		for i := range s.Times {
			visit(s.Times[i].Thread)
		}
		for i := range s.Activity {
			visit(s.Activity[i].Thread)
		}
	}
	each(func(id ThreadID) {
		if thread := &threads[id]; !brief[id] && !thread.Outside && thread.Start >= s.Start && thread.End != 0 && thread.End <= s.End {
			brief[id], order = true, append(order, id)
		}
	})
	keep := func(id ThreadID) { brief[id], brief[threads[id].Leader] = false, false }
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
	each(func(id ThreadID) {
		if !brief[id] {
			keep(id)
		}
	})
	leaders := slices.DeleteFunc(slices.Clone(order), func(id ThreadID) bool { return !brief[id] || threads[id].Leader != id })
	return brief, append(leaders, slices.DeleteFunc(order, func(id ThreadID) bool { return !brief[id] || threads[id].Leader == id })...)
}
