package recording

import (
	"encoding/binary"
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

func (e *encoder) signed(value int64) { e.data = binary.AppendVarint(e.data, value) }

func (e *encoder) text(value string) {
	e.numbers(uint64(len(value)))
	e.data = append(e.data, value...)
}

// step writes an ID as its distance from the one before, since lists are
// mostly in order and equal steps compress well.
func (e *encoder) step(previous *uint32, id uint32) {
	e.signed(int64(id) - int64(*previous))
	*previous = id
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
}

func (e *encoder) durations(values ...time.Duration) {
	for _, value := range values {
		e.numbers(uint64(value))
	}
}

func (e *encoder) slice(s Slice) {
	e.cost += costOf[Slice](1)
	e.durations(s.Start, s.Length())

	var previous uint32
	encodeLength(e, s.Times)
	for _, t := range s.Times {
		e.step(&previous, uint32(t.Thread))
		e.numbers(uint64(t.State), uint64(t.Wake), uint64(t.Flags), uint64(t.Stack), uint64(t.Peer), uint64(t.Count))
		e.durations(t.Duration, t.PeerBusy)
	}

	previous = 0
	encodeLength(e, s.Samples)
	for _, sample := range s.Samples {
		e.step(&previous, uint32(sample.Thread))
		e.numbers(uint64(sample.Stack), uint64(sample.Count))
	}

	previous = 0
	encodeLength(e, s.Activity)
	for _, a := range s.Activity {
		e.step(&previous, uint32(a.Thread))
		e.numbers(a.ReadBytes, a.WriteBytes, a.ReadCalls, a.WriteCalls, a.DiskRead, a.DiskWritten, a.MinorFaults, a.MajorFaults)
		e.durations(a.CPU, a.User, a.System)
	}

	encodeLength(e, s.Requests)
	for _, r := range s.Requests {
		e.numbers(uint64(r.Device), uint64(r.Issuer), uint64(r.Op), uint64(r.Count), r.Bytes)
		e.durations(r.Latency)
	}

	previous = 0
	encodeLength(e, s.Counts)
	for _, count := range s.Counts {
		e.step(&previous, uint32(count.Series))
		e.numbers(count.Value)
	}
}
