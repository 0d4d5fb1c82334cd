//go:build linux

package perfevent

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// fakeRing returns a ring of 512 words whose first record will start at a position.
func fakeRing(key ringKey, position uint64) *ring {
	return &ring{ringKey: key, words: make([]uint64, 512), control: &unix.PerfEventMmapPage{Data_head: 8 * position, Data_tail: 8 * position}}
}

func (r *ring) put(kind uint64, body ...uint64) {
	for _, word := range append([]uint64{kind | uint64(8*(1+len(body)))<<48}, body...) {
		r.words[r.control.Data_head/8%uint64(len(r.words))] = word
		r.control.Data_head += 8
	}
}

func (r *ring) putSample(at uint64) {
	const kernel, user = 1<<64 + unix.PERF_CONTEXT_KERNEL, 1<<64 + unix.PERF_CONTEXT_USER
	r.put(unix.PERF_RECORD_SAMPLE, 7|8<<32, at, 5, kernel, 0xa, 0xb, user, 0xc)
}

func over(rings ...*ring) *Events {
	e := &Events{rings: map[ringKey]*ring{}}
	for _, r := range rings {
		e.rings[r.ringKey] = r
	}
	return e
}

func TestReadMergesRingsAcrossTheirEnds(t *testing.T) {
	first, second := fakeRing(ringKey{0, clockEvent}, 508), fakeRing(ringKey{1, clockEvent}, 0)
	first.putSample(10)
	first.putSample(40)
	second.putSample(20)
	second.putSample(30)
	events := over(first, second)
	for _, want := range [][]uint64{{10, 20}, {30, 40}} {
		var times []uint64
		events.Read(want[1], func(r *Record) {
			times = append(times, r.Time)
			if r.PID != 7 || r.TID != 8 || !slices.Equal(r.Kernel, []uint64{0xa, 0xb}) || !slices.Equal(r.User, []uint64{0xc}) {
				t.Errorf("got %+v", r)
			}
		})
		if !slices.Equal(times, want) {
			t.Errorf("got times %v, want %v", times, want)
		}
	}
}

func TestOnlyAFullRingEndsInAGap(t *testing.T) {
	for samples, want := range map[uint64]Kind{3: SwitchSample, 56: SwitchGap} {
		r := fakeRing(ringKey{0, switchEvent}, 0)
		for at := range samples {
			r.putSample(at)
		}
		var last Record
		over(r).Read(100, func(r *Record) { last = *r })
		if last.Kind != want || last.Time != samples-1 {
			t.Errorf("%d samples ended in %+v", samples, last)
		}
	}
}

func TestABrokenHeaderIsSkipped(t *testing.T) {
	r := fakeRing(ringKey{0, clockEvent}, 0)
	r.putSample(1)
	r.words[0] = unix.PERF_RECORD_SAMPLE // of no length
	events, read := over(r), 0
	events.Read(100, func(*Record) { read++ })
	r.putSample(2)
	events.Read(100, func(*Record) { read++ })
	if read != 1 {
		t.Errorf("read %d records, want only the later one", read)
	}
}
