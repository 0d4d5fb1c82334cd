package recording

import "time"

// decodeRows reads a slice's list. Its items have width fields in format 1, and later as many as the list says.
func decodeRows[T any](d *decoder, width int, item func(previous *ThreadID, r *row) T) []T {
	list := decodeList[T](d)
	if len(list) > 0 && d.format > 1 {
		width = d.length()
	}
	var previous ThreadID
	var r row
	for i := 0; i < len(list) && d.err == nil; i++ {
		for field := range width {
			if value := d.number(); field < len(r) {
				r[field] = value
			}
		}
		list[i] = item(&previous, &r)
	}
	return list
}

func (d *decoder) slice() (s Slice) {
	type ns = time.Duration
	d.spend(costOf[Slice](1))
	s.Start = d.duration()
	s.End = s.Start + d.duration()
	s.Times = decodeRows(d, 9, func(previous *ThreadID, r *row) Time {
		if d.format < 3 {
			r[8] = r[9] // the ninth field was how long the waker had been busy, which the ticks now tell
		}
		return Time{
			Thread: stepped(d, previous, r[0]), State: narrow[State](d, r[1]), Wake: narrow[Wake](d, r[2]), Flags: narrow[Flags](d, r[3]),
			Stack: narrow[StackID](d, r[4]), Peer: narrow[ThreadID](d, r[5]), Count: narrow[uint32](d, r[6]),
			Duration: ns(r[7]), Object: narrow[ObjectID](d, r[8]),
		}
	})
	s.Samples = decodeRows(d, 3, d.sample)
	s.Activity = decodeRows(d, 12, func(previous *ThreadID, r *row) Activity {
		return Activity{
			Thread: stepped(d, previous, r[0]), ReadBytes: r[1], WriteBytes: r[2], ReadCalls: r[3], WriteCalls: r[4],
			DiskRead: r[5], DiskWritten: r[6], MinorFaults: r[7], MajorFaults: r[8], CPU: ns(r[9]), User: ns(r[10]), System: ns(r[11]),
		}
	})
	s.Requests = decodeRows(d, 6, func(_ *ThreadID, r *row) Requests {
		return Requests{
			Device: narrow[SeriesID](d, r[0]), Issuer: narrow[ThreadID](d, r[1]), Op: narrow[Op](d, r[2]),
			Count: narrow[uint32](d, r[3]), Bytes: r[4], Latency: ns(r[5]), Queued: ns(r[6]),
		}
	})
	var series SeriesID
	s.Counts = decodeRows(d, 2, func(_ *ThreadID, r *row) Count { return Count{stepped(d, &series, r[0]), r[1]} })
	if d.format > 1 {
		s.Ticks = Ticks{First: s.Start + ns(d.signed()), Step: d.uint32()}
		s.Spans = d.spans()
		s.OutsideSamples = decodeRows(d, 0, d.sample)
	}
	if d.format > 1 && d.more() {
		d.requests(&s)
	}
	if d.format > 1 && d.more() {
		s.Objects = d.objectUse()
	}
	if d.format > 2 {
		s.Unseen, s.Listeners = d.duration(), d.listeners()
	}
	if d.format > 2 && d.more() {
		s.Objects.System = decodeRows(d, 0, func(previous *ThreadID, r *row) SystemCalls {
			return SystemCalls{stepped(d, previous, r[0]), narrow[SeriesID](d, r[1]), r[2], ns(r[3])}
		})
	}
	return s
}

func (d *decoder) sample(previous *ThreadID, r *row) Sample {
	return Sample{Thread: stepped(d, previous, r[0]), Stack: narrow[StackID](d, r[1]), Count: narrow[uint32](d, r[2])}
}

func (d *decoder) spans() []Span {
	var end int64
	advance := func(by int64) int32 {
		end += by
		return d.units(end)
	}
	return decodeRows(d, 0, func(previous *ThreadID, r *row) Span {
		return Span{
			Thread: stepped(d, previous, r[0]), From: advance(unzigzag(r[1])), To: advance(int64(r[2])),
			State: narrow[State](d, r[3]), Wake: narrow[Wake](d, r[4]), Flags: narrow[Flags](d, r[5]),
			Stack: narrow[StackID](d, r[6]), Peer: narrow[ThreadID](d, r[7]), Object: narrow[ObjectID](d, r[8]),
			Via: narrow[Via](d, r[9]), Length: narrow[uint8](d, r[10]),
		}
	})
}
