package join

import (
	"cmp"
	"slices"
	"time"

	"lull/recording"
)

// joined is the run being made.
type joined struct {
	*recording.Run
	first  *machine
	frames map[recording.Frame]recording.FrameID
}

// newJoined copies whatever of the first run is changed or added to, with room for the others' spans and requests.
func newJoined(first *machine, others []*machine) *joined {
	var spans, requests int
	for _, m := range others {
		for n := 0; n < len(m.Slices) && m.placed && !m.Machine; n++ {
			spans, requests = spans+len(m.Slices[n].Spans), requests+len(m.Slices[n].RequestSpans)
		}
	}
	room := func(all int) int { return all / len(first.Slices) * 9 / 8 }
	run := *first.Run
	run.Frames, run.Stacks, run.Series, run.Objects = slices.Clip(run.Frames), slices.Clip(run.Stacks), slices.Clip(run.Series), slices.Clip(run.Objects)
	run.Threads, run.Slices, run.Outsiders, run.Notes = slices.Clone(run.Threads), slices.Clone(run.Slices), slices.Clone(run.Outsiders), slices.Clip(run.Notes)
	for id := 1; id < len(run.Threads); id++ {
		run.Threads[id].Host = first.host
	}
	for i := range run.Outsiders {
		run.Outsiders[i].Host = first.host
	}
	for n := range run.Slices {
		s := &run.Slices[n]
		s.Spans, s.OutsideSamples, s.Requests, s.Counts = withRoom(s.Spans, room(spans)), slices.Clip(s.OutsideSamples), slices.Clip(s.Requests), slices.Clip(s.Counts)
		s.RequestSpans, s.RequestTotals, s.Listeners = withRoom(s.RequestSpans, room(requests)), slices.Clip(s.RequestTotals), slices.Clip(s.Listeners)
	}
	for i := range first.requests {
		r := &first.requests[i]
		run.Slices[r.slice].RequestSpans[r.index] = r.span()
	}
	j := &joined{&run, first, map[recording.Frame]recording.FrameID{}}
	for id, frame := range run.Frames {
		j.frames[frame] = recording.FrameID(id)
	}
	return j
}

func withRoom[T any](list []T, room int) []T { return append(make([]T, 0, len(list)+room), list...) }

// A copier adds another machine to the joined run.
type copier struct {
	*joined
	m *machine
	// kept marks the threads that calls can lead to.
	kept []bool
	// cgroups has one for each program. Outsiders are told apart by theirs, and a brief process may end before that is read.
	cgroups map[string]string
	threads *table[recording.ThreadID]
	stacks  *table[recording.StackID]
	objects *table[recording.ObjectID]
	// likely is the joined slice that was last looked in.
	likely int
}

// add takes a number that no other machine has.
func (j *joined) add(m *machine, number uint32) {
	c := &copier{joined: j, m: m, kept: slices.Repeat([]bool{true}, len(m.Threads)), cgroups: map[string]string{}}
	for _, thread := range m.Threads {
		c.cgroups[thread.Process] = cmp.Or(c.cgroups[thread.Process], thread.Cgroup)
	}
	if m.Machine {
		c.kept = m.AwaitedBy(m.serves)
	}
	c.threads, c.stacks, c.objects = newTable(len(m.Threads), c.addThread), newTable(len(m.Stacks), c.addStack), newTable(len(m.Objects)+1, c.addObject)
	c.addSpans()
	c.addRequests(number)
	c.addSums(c.addSurroundings())
}

func (c *copier) addThread(old recording.ThreadID) recording.ThreadID {
	thread, id := c.m.Threads[old], recording.ThreadID(len(c.Threads))
	within := func(at time.Duration) time.Duration { return min(max(at+c.m.shift, 1), c.End()) }
	if thread.Start, thread.Outside, thread.Host = within(thread.Start), true, c.m.host; thread.End != 0 {
		thread.End = within(thread.End)
	}
	thread.Cgroup = cmp.Or(thread.Cgroup, c.cgroups[thread.Process])
	c.Threads, c.threads.ids[old] = append(c.Threads, thread), id
	// A leader leads itself, whatever a file says.
	if c.m.Threads[thread.Leader].Leader != thread.Leader {
		thread.Leader = old
	}
	leader := c.threads.of(thread.Leader)
	c.Threads[id].Leader = leader
	return id
}

func (c *copier) addStack(old recording.StackID) recording.StackID {
	stack := make(recording.Stack, len(c.m.Stacks[old]))
	for i, id := range c.m.Stacks[old] {
		frame := c.m.Frames[id]
		if _, known := c.frames[frame]; !known {
			c.frames[frame], c.Frames = recording.FrameID(len(c.Frames)), append(c.Frames, frame)
		}
		stack[i] = c.frames[frame]
	}
	c.Stacks = append(c.Stacks, stack)
	return recording.StackID(len(c.Stacks) - 1)
}

func (c *copier) addObject(old recording.ObjectID) recording.ObjectID {
	object := c.m.Object(old)
	object.Host = c.m.host
	c.Objects = append(c.Objects, object)
	return recording.ObjectID(len(c.Objects))
}

// tick returns the joined run's first tick at or after an instant. Afterwards, likely is its slice.
func (c *copier) tick(at time.Duration) (tick time.Duration) {
	tick, c.likely = c.first.nextTick(at, c.likely)
	return tick
}

// units rounds down, since ticks before a seam in the history need not be whole units before those after it.
func units(slice *recording.Slice, tick time.Duration) int32 {
	return slice.Ticks.Units(tick - recording.TickUnit + 1)
}

// addSpan keeps a span that holds a tick of the joined run. Its edges are in that run's time.
func (c *copier) addSpan(span recording.Span, from, to time.Duration) {
	if from, to = c.tick(from), c.tick(to); from < to && c.kept[span.Thread] {
		slice := &c.Slices[c.likely]
		span.From, span.To = units(slice, from), units(slice, to)
		span.Thread, span.Peer, span.Stack, span.Object = c.threads.of(span.Thread), c.threads.of(span.Peer), c.stacks.of(span.Stack), c.objects.of(span.Object)
		slice.Spans = append(slice.Spans, span)
	}
}

// addSpans also makes a span of each wait that never ended, since an outsider has no Times to tell of it.
func (c *copier) addSpans() {
	m := c.m
	for n := range m.Slices {
		for _, span := range m.Slices[n].Spans {
			if span.Flags&recording.Open == 0 {
				c.addSpan(span, m.edge(n, span.From), m.edge(n, span.To))
			}
		}
	}
	for _, wait := range m.UnendedWaits() {
		from, _ := m.nextTick(wait.From, 0)
		to, _ := m.nextTick(wait.To, 0)
		c.addSpan(wait.Span, from+m.shift, to+m.shift)
	}
}

// addRequests gives a connection that is not shared an even number, which no recorder uses.
func (c *copier) addRequests(number uint32) {
	m, last := c.m, len(c.Slices)-1
	for i := range m.requests {
		r := &m.requests[i]
		from, taken, to := c.tick(m.edge(int(r.slice), r.From)), c.tick(m.edge(int(r.slice), r.Taken)), c.tick(m.edge(int(r.slice), r.To))
		if from >= to || !c.kept[r.Thread] {
			continue
		}
		span, ended := r.span(), r.began+r.Length()+m.shift
		if ended > c.Slices[c.likely].End {
			c.tick(ended)
		}
		slice := &c.Slices[c.likely]
		if over := ended - slice.End; over > 0 {
			span.Queued, span.Latency = max(0, min(span.Queued, span.Length()-over)), max(0, span.Latency-over)
			span.Flags |= recording.RequestOpen
		}
		if span.Has(recording.RequestOpen) && c.likely < last {
			span.Flags |= recording.RequestCut
		}
		if !m.shared[span.Connection] {
			span.Connection = (span.Connection + number*0x9e3779b9) &^ 1
		}
		span.From, span.Taken, span.To, span.Ago = units(slice, from), units(slice, taken), units(slice, to), min(max(0, slice.End-ended), slice.End)
		span.Thread, span.Finisher = c.threads.of(span.Thread), c.threads.of(span.Finisher)
		span.Server, span.Client = c.objects.of(span.Server), c.objects.of(span.Client)
		slice.RequestSpans = append(slice.RequestSpans, span)
	}
}
