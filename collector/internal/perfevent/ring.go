//go:build linux

package perfevent

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A ring is the buffer that the kernel fills for one event on one CPU. Records
// are whole 64-bit words, and positions count words.
type ring struct {
	ringKey
	fd      int
	memory  []byte
	control *unix.PerfEventMmapPage
	words   []uint64 // a power of two of them

	position, head uint64
	fullAt         uint64   // where the kernel last ran out of room
	current        []uint64 // the record at position
	time           uint64   // of current
	joined         []uint64 // holds a record that wraps around
}

// mapRing settles for less than size where locked memory is short.
func mapRing(fd int, key ringKey, size int) (*ring, error) {
	page := os.Getpagesize()
	for ; ; size /= 2 {
		memory, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err == nil {
			return &ring{
				ringKey: key, fd: fd, memory: memory,
				control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0])),
				words:   unsafe.Slice((*uint64)(unsafe.Pointer(&memory[page])), size/8),
			}, nil
		}
		if size <= 64<<10 || !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOMEM) {
			return nil, fmt.Errorf("map a perf ring (see ulimit -l and kernel.perf_event_mlock_kb): %w", err)
		}
	}
}

// look notes how far the kernel has written.
func (r *ring) look() {
	const largestRecord = 2048 / 8
	r.head = atomic.LoadUint64(&r.control.Data_head) / 8
	if r.head-r.control.Data_tail/8+largestRecord > uint64(len(r.words)) {
		r.fullAt = r.head
	}
}

// rewind goes back to the first record that was not released.
func (r *ring) rewind() { r.position, r.current = r.control.Data_tail/8, nil }

// release lets the kernel overwrite the records before the current one.
func (r *ring) release() {
	r.look()
	atomic.StoreUint64(&r.control.Data_tail, 8*r.position)
}

// next moves to the next record, and reports whether there is one up to the given time.
func (r *ring) next(until uint64) bool {
	r.position += uint64(len(r.current))
	r.current = nil
	if r.position >= r.head {
		return false
	}
	size := uint64(len(r.words))
	start := r.position & (size - 1)
	length := r.words[start] >> 48 / 8
	if length < 3 || length > r.head-r.position { // nothing after a broken header can be trusted
		r.position = r.head
		return false
	}
	if start+length <= size {
		r.current = r.words[start : start+length]
	} else {
		r.joined = append(append(r.joined[:0], r.words[start:]...), r.words[:start+length-size]...)
		r.current = r.joined
	}
	r.time = r.current[length-1]
	if r.isSample() {
		r.time = r.current[2]
	}
	return r.time <= until
}

func (r *ring) isSample() bool { return uint32(r.current[0]) == unix.PERF_RECORD_SAMPLE }
