package join

import (
	"slices"
	"sort"
	"time"

	"lull/recording"
)

// A machine is one of the runs to join.
type machine struct {
	*recording.Run
	Part
	host recording.Name
	// ticked lists the slices that have ticks.
	ticked []int
	// requests has each request and call once.
	requests []request
	// shift turns its times into the first machine's, once it is placed.
	shift  time.Duration
	placed bool
	asked  bool // as in Other
	// serves marks the threads that served another machine, and shared the connections whose other end is on one.
	serves []bool
	shared map[uint32]bool
}

// A request is a RequestSpan and its place in the run.
type request struct {
	*recording.RequestSpan
	slice, index int32
	began        time.Duration
	// joined is the seconds of a call for which its server was recorded too, and network the network's part of its length.
	joined  float64
	network time.Duration
}

func newMachine(other Other, host recording.Name) *machine {
	run := other.Run
	m := &machine{Run: run, Part: Part{Host: string(host), Lead: other.Lead}, host: host, asked: other.Asked, serves: make([]bool, len(run.Threads)), shared: map[uint32]bool{}}
	count := 0
	for n := range run.Slices {
		count += len(run.Slices[n].RequestSpans)
	}
	m.requests = make([]request, 0, count)
	for n := range run.Slices {
		slice := &run.Slices[n]
		if slice.Ticks.Step == 0 {
			continue
		}
		if slice.Ticks.First < slice.End {
			m.ticked = append(m.ticked, n)
		}
		for i := range slice.RequestSpans {
			span := &slice.RequestSpans[i]
			if later := span.Has(recording.RequestOpen) && !span.Has(recording.RequestCut) && n < len(run.Slices)-1; !later && span.Count > 0 {
				began, _ := slice.RequestBounds(span)
				m.requests = append(m.requests, request{RequestSpan: span, slice: int32(n), index: int32(i), began: began})
			}
		}
	}
	switch {
	case slices.ContainsFunc(run.Threads, func(t recording.Thread) bool { return t.Host != "" }):
		m.Problem = errJoined
	case len(m.ticked) == 0 || !slices.ContainsFunc(m.requests, func(r request) bool { return m.overTCP(&r) }):
		m.Problem = errNoConnections
	}
	return m
}

// span returns the request as the joined run has it.
func (r *request) span() recording.RequestSpan {
	span := *r.RequestSpan
	if r.joined > 0 {
		network := min(max(r.network, 0), span.Length())
		span.Flags, span.Queued, span.Latency = span.Flags|recording.RequestJoined, network, span.Length()-network
	}
	return span
}

func (m *machine) hasWindows() bool {
	return slices.ContainsFunc(m.Slices, func(s recording.Slice) bool { return s.Unseen > 0 })
}

func (m *machine) overTCP(r *request) bool {
	return r.Connection != 0 && r.Server != 0 && m.Objects[r.Server-1].Kind == recording.ObjectTCP
}

func period(slice *recording.Slice) time.Duration {
	return time.Duration(slice.Ticks.Step) * recording.TickUnit
}

// nextTick returns the first tick at or after an instant and the number of its slice, or else the run's end and the last slice with ticks.
// It looks in the slice likely first.
func (m *machine) nextTick(at time.Duration, likely int) (time.Duration, int) {
	within := func(slice *recording.Slice) (time.Duration, bool) {
		tick := slice.Ticks.First
		if at > tick {
			tick += (at - tick + period(slice) - 1) / period(slice) * period(slice)
		}
		return tick, tick < slice.End
	}
	if slice := &m.Slices[likely]; at >= slice.Start && at < slice.End && slice.Ticks.Step > 0 {
		if tick, has := within(slice); has {
			return tick, likely
		}
	}
	for _, n := range m.ticked[sort.Search(len(m.ticked), func(i int) bool { return m.Slices[m.ticked[i]].End > at }):] {
		if tick, has := within(&m.Slices[n]); has {
			return tick, n
		}
	}
	return m.End(), m.ticked[len(m.ticked)-1]
}

// edge returns an edge of one of a slice's spans in the first machine's time. Each tick stands for the time until the next.
func (m *machine) edge(slice int, units int32) time.Duration {
	tick, _ := m.nextTick(m.Slices[slice].Ticks.At(units), slice)
	return tick + m.shift
}

// bounds returns when it was recorded, in the first machine's time.
func (m *machine) bounds() (from, to time.Duration) { return m.Start() + m.shift, m.End() + m.shift }

// A table maps the entries of one run's table to another's, as they are needed.
type table[ID ~uint32] struct {
	ids []ID
	add func(ID) ID
}

func newTable[ID ~uint32](size int, add func(ID) ID) *table[ID] {
	return &table[ID]{make([]ID, size), add}
}

func (t *table[ID]) of(old ID) ID {
	if old == 0 {
		return 0
	}
	if t.ids[old] == 0 {
		t.ids[old] = t.add(old)
	}
	return t.ids[old]
}
