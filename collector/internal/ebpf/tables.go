//go:build linux

package ebpf

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/ringbuf"

	"lull/bpf"
)

// A table is a copy of a kernel hash map, in buffers that are used again.
type table[K, V any] struct {
	keys   []K
	values []V
}

func (t *table[K, V]) reset() { t.keys, t.values = t.keys[:0], t.values[:0] }

func (t *table[K, V]) add(key K, value V) {
	t.keys, t.values = append(t.keys, key), append(t.values, value)
}

type batchRead func(cursor *ebpf.MapBatchCursor, keys, values any, options *ebpf.BatchOptions) (int, error)

func (t *table[K, V]) fill(read batchRead) error {
	const batch = 512
	t.reset()
	var cursor ebpf.MapBatchCursor
	for {
		have := len(t.keys)
		t.keys, t.values = slices.Grow(t.keys, batch), slices.Grow(t.values, batch)
		n, err := read(&cursor, t.keys[have:have+batch], t.values[have:have+batch], nil)
		t.keys, t.values = t.keys[:have+n], t.values[:have+n]
		if errors.Is(err, ebpf.ErrKeyNotExist) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading a BPF table: %w", err)
		}
	}
}

// An event is a record of the ring, aligned so that it can be viewed as a struct.
type event []uint64

func (e event) kind() bpf.KernelEventKind { return bpf.KernelEventKind(e[0] & 0xffffffff) }

// view returns the start of an event as a T. A shorter event is padded with zeros.
func view[T any](e event) T {
	var value T
	copy(unsafe.Slice((*uint64)(unsafe.Pointer(&value)), unsafe.Sizeof(value)/8), e)
	return value
}

// An inbox holds the events of the ring until their slice comes.
type inbox struct {
	ring   *ringbuf.Reader
	record ringbuf.Record
	memory []uint64
	events []event
}

// receive adds what is in the ring, without waiting.
func (in *inbox) receive() error {
	in.memory = in.memory[:0]
	in.ring.SetDeadline(time.Unix(1, 0))
	for left := in.ring.AvailableBytes(); left > 0; {
		err := in.ring.ReadInto(&in.record)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the BPF ring: %w", err)
		}
		raw := in.record.RawSample
		left -= len(raw) + 8 // each record has a header
		start := len(in.memory)
		in.memory = append(in.memory, unsafe.Slice((*uint64)(unsafe.Pointer(&raw[0])), len(raw)/8)...)
		in.events = append(in.events, in.memory[start:])
	}
	return nil
}

// each visits the events in order, and keeps those for which visit returns true.
func (in *inbox) each(visit func(event) (keep bool)) {
	in.events = slices.DeleteFunc(in.events, func(e event) bool { return !visit(e) })
}

// holdOver copies the events from an index on out of the memory that receive will use again.
func (in *inbox) holdOver(from int) {
	for i, e := range in.events[from:] {
		in.events[from+i] = slices.Clone(e)
	}
}
