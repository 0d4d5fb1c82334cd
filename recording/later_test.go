package recording

import (
	"bytes"
	"testing"
)

// A later release may add fields to a record, fields to the items of a list, lists and kinds of chunk.
func TestWhatALaterReleaseAddsIsSkipped(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	run := NewBuilder(Info{Tier: TierEBPF}).Run
	if err := w.Append(run, nil); err != nil {
		t.Fatal(err)
	}
	frames := []Frame{{Function: "first", Line: 1}, {Function: "second", Kernel: true, Line: 2}}
	writeRecords(&w.out, kindFrames, frames, func(e *encoder, frame Frame) {
		e.frame(frame)
		e.text("a column")
	})
	writeRecords(&w.out, 'Z', frames, (*encoder).frame)
	writeRecords(&w.out, kindSlices, []Slice{{End: 10}}, func(e *encoder, s Slice) {
		e.slice(s)
		e.numbers(1, 2, 95, 96) // a new list
	})
	writeRecords(&w.out, kindSlices, []uint64{10}, func(e *encoder, start uint64) {
		e.numbers(start, 10)
		e.numbers(1, 14, 0, uint64(Blocked), 0, 0, 0, 0, 3, 7, 0, 0, 91, 92, 93, 94) // a time with four more fields
		e.numbers(make([]uint64, 16)...)                                             // the other lists, and no ticks
	})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	got := decoded(t, file.Bytes()).Runs[0]
	assertEqual(t, frames, got.Frames)
	assertEqual(t, 2, len(got.Slices))
	assertEqual(t, []Time{{State: Blocked, Count: 3, Duration: 7}}, got.Slices[1].Times)
}
