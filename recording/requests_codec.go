package recording

import (
	"slices"
	"sort"
	"time"
)

func (e *encoder) requests(s *Slice) {
	type n = uint64
	encodeRows(e, s.RequestTotals, 7, func(previous *ThreadID, t *RequestTotal) row {
		return row{step(previous, t.Thread), bit(t.Client, 1), n(t.Bucket), n(t.Count), n(t.Latency), n(t.Server), n(t.First)}
	})
	encodeRows(e, s.RequestSpans, 14, func(previous *ThreadID, p *RequestSpan) row {
		return row{
			step(previous, p.Thread), n(p.Flags), n(p.Count), n(p.Queued), n(p.Latency), n(p.Ago), n(p.Finisher), zigzag(int64(p.From)),
			n(int64(p.Taken) - int64(p.From)), n(int64(p.To) - int64(p.Taken)), n(p.Connection), n(p.Server), n(p.Client), n(p.Port),
		}
	})
}

func (d *decoder) requests(s *Slice) {
	type ns = time.Duration
	s.RequestTotals = decodeRows(d, 0, func(previous *ThreadID, r *row) RequestTotal {
		return RequestTotal{
			stepped(d, previous, r[0]), r[1]&1 != 0, narrow[Bucket](d, r[2]), narrow[uint32](d, r[3]), ns(r[4]), narrow[ObjectID](d, r[5]), narrow[uint32](d, r[6]),
		}
	})
	s.RequestSpans = decodeRows(d, 0, func(previous *ThreadID, r *row) RequestSpan {
		from := unzigzag(r[7])
		p := RequestSpan{
			Thread: stepped(d, previous, r[0]), Flags: narrow[RequestFlags](d, r[1]), Count: narrow[uint32](d, r[2]), Queued: ns(r[3]), Latency: ns(r[4]), Ago: ns(r[5]),
			Finisher: narrow[ThreadID](d, r[6]), From: d.units(from), Taken: d.units(from + int64(r[8])), To: d.units(from + int64(r[8]) + int64(r[9])),
			Connection: narrow[uint32](d, r[10]), Server: narrow[ObjectID](d, r[11]), Client: narrow[ObjectID](d, r[12]), Port: narrow[uint16](d, r[13]),
		}
		if d.format == 2 {
			// Its count was of the open ones, and it had no ticks of its own.
			p.Flags, p.Count, p.Finisher = p.Flags|RequestFlags(bit(p.Count > 0, uint64(RequestOpen))), max(p.Count, 1), p.Thread
			if s.PlaceRequest(&p, p.Queued); p.Has(RequestClient) {
				p.Taken = p.To
			}
		}
		return p
	})
}

// markParked gives the requests of format 2 the flag that it lacked: their thread finished others in a slice that lies within them.
func markParked(run *Run) {
	finished := map[RequestTotal][]*Slice{} // by thread and end
	for i := range run.Slices {
		slice := &run.Slices[i]
		for n := range slice.RequestSpans {
			p := &slice.RequestSpans[n]
			from, to := slice.RequestBounds(p)
			others := finished[RequestTotal{Thread: p.Thread, Client: p.Has(RequestClient)}]
			if at := sort.Search(len(others), func(i int) bool { return others[i].Start >= from+p.Queued }); at < len(others) && others[at].End <= to {
				p.Flags |= RequestParked
			}
		}
		for _, t := range slice.RequestTotals {
			if key := (RequestTotal{Thread: t.Thread, Client: t.Client}); len(finished[key]) == 0 || finished[key][len(finished[key])-1] != slice {
				finished[key] = append(finished[key], slice)
			}
		}
	}
}

func (e *encoder) listeners(s *Slice) {
	type n = uint64
	encodeRows(e, s.Listeners, 5, func(_ *ThreadID, l *Listener) row {
		return row{n(l.Process), n(l.Server), n(l.Length), n(l.Limit), n(l.Drops)}
	})
}

func (d *decoder) listeners() []Listener {
	return decodeRows(d, 0, func(_ *ThreadID, r *row) Listener {
		return Listener{narrow[ThreadID](d, r[0]), narrow[ObjectID](d, r[1]), narrow[uint32](d, r[2]), narrow[uint32](d, r[3]), narrow[uint32](d, r[4])}
	})
}

// invalidRequest returns the first entry that is out of range, or nil.
func (r *Run) invalidRequest(s *Slice) any {
	for _, t := range s.RequestTotals {
		if !r.hasThread(t.Thread) || !r.hasObject(t.Server) || !validTimes(t.Latency) {
			return t
		}
	}
	for _, p := range s.RequestSpans {
		known := r.hasThread(p.Thread) && r.hasThread(p.Finisher) && r.hasObject(p.Server) && r.hasObject(p.Client)
		if !known || !validTimes(p.Queued, p.Latency, p.Ago) || p.Taken < p.From || p.To < p.Taken {
			return p
		}
	}
	for _, l := range s.Listeners {
		if !r.hasThread(l.Process) || !r.hasObject(l.Server) {
			return l
		}
	}
	return nil
}

func (c *copier) requests(s *Slice) {
	s.RequestTotals, s.RequestSpans, s.Listeners = slices.Clone(s.RequestTotals), slices.Clone(s.RequestSpans), slices.Clone(s.Listeners)
	for i := range s.RequestTotals {
		t := &s.RequestTotals[i]
		t.Thread, t.Server = c.thread(t.Thread), c.object(t.Server)
	}
	for i := range s.RequestSpans {
		p := &s.RequestSpans[i]
		p.Thread, p.Finisher, p.Server, p.Client = c.thread(p.Thread), c.thread(p.Finisher), c.object(p.Server), c.object(p.Client)
	}
	for i := range s.Listeners {
		l := &s.Listeners[i]
		l.Process, l.Server = c.thread(l.Process), c.object(l.Server)
	}
}
