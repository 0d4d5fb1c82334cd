package recording

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

var errMalformed = errors.New("a record is malformed")

// A decoder reads the payload of one chunk. It mirrors encoder. After the
// first error it yields zeros, so that callers check once for each record.
type decoder struct {
	data   []byte
	at     int
	format uint16
	budget *budget
	err    error
}

func (d *decoder) more() bool { return d.at < len(d.data) }

// fail keeps the first error. It ignores nil.
func (d *decoder) fail(err error) {
	if err != nil && d.err == nil {
		d.err, d.at = err, len(d.data)
	}
}

// record reads one record. From format 2 on it has a size, and fields that lie beyond those that read knows are skipped.
func (d *decoder) record(read func()) {
	if d.format == 1 {
		read()
		return
	}
	size, whole := d.length(), d.data
	d.data = d.data[:d.at+size]
	if read(); d.err == nil {
		d.at, d.data = len(d.data), whole
	}
}

func (d *decoder) number() uint64 {
	if d.at < len(d.data) && d.data[d.at] < 0x80 {
		d.at++
		return uint64(d.data[d.at-1])
	}
	value, size := binary.Uvarint(d.data[d.at:])
	if size <= 0 {
		d.fail(errMalformed)
		return 0
	}
	d.at += size
	return value
}

func unzigzag(value uint64) int64 { return int64(value>>1) ^ -int64(value&1) }

func (d *decoder) signed() int64 { return unzigzag(d.number()) }

func (d *decoder) duration() time.Duration { return time.Duration(d.number()) }

func narrow[T ~uint8 | ~uint16 | ~uint32](d *decoder, value uint64) T {
	if uint64(T(value)) != value {
		d.fail(errMalformed)
	}
	return T(value)
}

func (d *decoder) uint32() uint32 { return narrow[uint32](d, d.number()) }

// units checks a number of TickUnits.
func (d *decoder) units(value int64) int32 {
	if value < math.MinInt32 || value > math.MaxInt32 {
		d.fail(errMalformed)
	}
	return int32(value)
}

func stepped[ID ~uint32](d *decoder, previous *ID, distance uint64) ID {
	*previous = narrow[ID](d, uint64(int64(*previous)+unzigzag(distance)))
	return *previous
}

// length reads the size of a list, each of whose items takes a byte or more.
func (d *decoder) length() int {
	length := d.number()
	if length > math.MaxInt32 || int(length) > len(d.data)-d.at {
		d.fail(errMalformed)
		return 0
	}
	return int(length)
}

func (d *decoder) text() string {
	length := d.length()
	d.at += length
	return string(d.data[d.at-length : d.at])
}

func (d *decoder) spend(cost int64) { d.fail(d.budget.spend(cost)) }

// decodeList reads a length and returns that many zero values, or nil for none.
func decodeList[T any](d *decoder) []T {
	length := d.length()
	d.spend(costOf[T](length))
	if length == 0 || d.err != nil {
		return nil
	}
	return make([]T, length)
}

func (d *decoder) frame() Frame {
	d.spend(costOf[Frame](1))
	frame := Frame{Function: d.text(), Module: d.text(), Kernel: d.number()&bitKernel != 0}
	if d.format > 1 && d.more() {
		frame.Line, frame.File = d.uint32(), Name(d.text())
	}
	return frame
}

func (d *decoder) stack() Stack {
	d.spend(costOf[Stack](1))
	stack := decodeList[FrameID](d)
	for i := range stack {
		stack[i] = FrameID(d.uint32())
	}
	return stack
}

func (d *decoder) series() Series {
	d.spend(costOf[Series](1))
	return Series{Name: d.text(), Of: d.text()}
}

func (d *decoder) thread() (id ThreadID, t Thread) {
	d.spend(costOf[Thread](1))
	id = ThreadID(d.uint32())
	t.Leader = narrow[ThreadID](d, uint64(int64(id)-d.signed()))
	t.PID = int(d.signed())
	t.TID = t.PID + int(d.signed())
	t.Name, t.Process, t.Cgroup = d.text(), d.text(), d.text()
	t.Start, t.End = d.duration(), d.duration()
	flags := d.number()
	t.Kernel, t.Outside, t.Profiler = flags&bitKernel != 0, flags&bitOutside != 0, flags&bitProfiler != 0
	if d.format > 2 && d.more() {
		t.Title, t.Host = Name(d.text()), Name(d.text())
	}
	if d.format > 2 && d.more() {
		t.Labels = Name(d.text())
	}
	return id, t
}
