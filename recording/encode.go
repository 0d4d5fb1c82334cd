package recording

import (
	"encoding/binary"
	"slices"
	"time"
)

// An encoder builds the payload of one chunk. It mirrors decoder.
type encoder struct {
	data []byte
	cost int64 // what decoding will spend, beyond the payload itself
}

func (e *encoder) numbers(values ...uint64) {
	for _, value := range values {
		e.data = binary.AppendUvarint(e.data, value)
	}
}

// prefixLength puts before a record its size, by which a reader skips the fields that it does not know.
func (e *encoder) prefixLength(start int) {
	e.data = slices.Insert(e.data, start, binary.AppendUvarint(nil, uint64(len(e.data)-start))...)
}

func (e *encoder) signed(value int64) { e.data = binary.AppendVarint(e.data, value) }

func (e *encoder) text(value string) {
	e.numbers(uint64(len(value)))
	e.data = append(e.data, value...)
}

func zigzag(value int64) uint64 { return uint64(value<<1) ^ uint64(value>>63) }

// step returns an ID's distance from the one before, since lists are
// mostly in order and equal steps compress well.
func step[ID ~uint32](previous *ID, id ID) uint64 {
	distance := int64(id) - int64(*previous)
	*previous = id
	return zigzag(distance)
}

func encodeLength[T any](e *encoder, list []T) {
	e.numbers(uint64(len(list)))
	e.cost += costOf[T](len(list))
}

func bit(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

// The bits of a frame's and a thread's flags.
const (
	bitKernel = 1 << iota
	bitOutside
	bitProfiler
)

func (e *encoder) frame(frame Frame) {
	e.cost += costOf[Frame](1)
	e.text(frame.Function)
	e.text(frame.Module)
	e.numbers(bit(frame.Kernel, bitKernel))
	if frame.Line != 0 || frame.File != "" {
		e.numbers(uint64(frame.Line))
		e.text(string(frame.File))
	}
}

func (e *encoder) stack(stack Stack) {
	e.cost += costOf[Stack](1)
	encodeLength(e, stack)
	for _, frame := range stack {
		e.numbers(uint64(frame))
	}
}

func (e *encoder) series(series Series) {
	e.cost += costOf[Series](1)
	e.text(series.Name)
	e.text(series.Of)
}

func (e *encoder) thread(id ThreadID, t Thread) {
	e.cost += costOf[Thread](1)
	e.numbers(uint64(id))
	e.signed(int64(id) - int64(t.Leader))
	e.signed(int64(t.PID))
	e.signed(int64(t.TID) - int64(t.PID))
	e.text(t.Name)
	e.text(t.Process)
	e.text(t.Cgroup)
	e.durations(t.Start, t.End)
	e.numbers(bit(t.Kernel, bitKernel) | bit(t.Outside, bitOutside) | bit(t.Profiler, bitProfiler))
	if t.Title != "" || t.Host != "" || t.Labels != "" {
		e.text(string(t.Title))
		e.text(string(t.Host))
		e.text(string(t.Labels))
	}
}

func (e *encoder) durations(values ...time.Duration) {
	for _, value := range values {
		e.numbers(uint64(value))
	}
}

// A row is the fields of one item of a slice's list. Those that a file lacks are 0.
type row [14]uint64

// encodeRows writes a list whose items have width fields.
func encodeRows[T any](e *encoder, list []T, width int, fields func(previous *ThreadID, item *T) row) {
	if encodeLength(e, list); len(list) == 0 {
		return
	}
	e.numbers(uint64(width))
	var previous ThreadID
	for i := range list {
		r := fields(&previous, &list[i])
		e.numbers(r[:width]...)
	}
}

func (e *encoder) slice(s Slice) {
	type n = uint64
	e.cost += costOf[Slice](1)
	e.durations(s.Start, s.Length())
	encodeRows(e, s.Times, 9, func(previous *ThreadID, t *Time) row {
		return row{step(previous, t.Thread), n(t.State), n(t.Wake), n(t.Flags), n(t.Stack), n(t.Peer), n(t.Count), n(t.Duration), n(t.Object)}
	})
	sample := func(previous *ThreadID, s *Sample) row { return row{step(previous, s.Thread), n(s.Stack), n(s.Count)} }
	encodeRows(e, s.Samples, 3, sample)
	encodeRows(e, s.Activity, 12, func(previous *ThreadID, a *Activity) row {
		return row{
			step(previous, a.Thread), a.ReadBytes, a.WriteBytes, a.ReadCalls, a.WriteCalls, a.DiskRead, a.DiskWritten,
			a.MinorFaults, a.MajorFaults, n(a.CPU), n(a.User), n(a.System),
		}
	})
	encodeRows(e, s.Requests, 7, func(_ *ThreadID, r *Requests) row {
		return row{n(r.Device), n(r.Issuer), n(r.Op), n(r.Count), r.Bytes, n(r.Latency), n(r.Queued)}
	})
	var series SeriesID
	encodeRows(e, s.Counts, 2, func(_ *ThreadID, c *Count) row { return row{step(&series, c.Series), c.Value} })

	e.signed(int64(s.Ticks.First - s.Start))
	e.numbers(n(s.Ticks.Step))
	var end int64 // of the span before, at which a thread's next one mostly begins
	encodeRows(e, s.Spans, 11, func(previous *ThreadID, p *Span) row {
		gap := int64(p.From) - end
		end = int64(p.To)
		return row{
			step(previous, p.Thread), zigzag(gap), n(end - int64(p.From)), n(p.State), n(p.Wake), n(p.Flags),
			n(p.Stack), n(p.Peer), n(p.Object), n(p.Via), n(p.Length),
		}
	})
	encodeRows(e, s.OutsideSamples, 3, sample)
	e.requests(&s)
	e.objectUse(&s.Objects)
	e.durations(s.Unseen)
	e.listeners(&s)
	encodeRows(e, s.Objects.System, 4, func(previous *ThreadID, c *SystemCalls) row {
		return row{step(previous, c.Process), n(c.Name), c.Count, n(c.Time)}
	})
}
