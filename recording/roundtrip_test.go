package recording

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func encoded(t rapid.TB, runs ...*Run) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, &Recording{Runs: runs}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decoded(t rapid.TB, file []byte) *Recording {
	t.Helper()
	recording, err := Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

func assertEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

var (
	anyTime = rapid.Map(rapid.Int64Range(0, int64(maxTime)), func(n int64) time.Duration { return time.Duration(n) })
	// Names from the kernel need not be UTF-8.
	anyName = rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 6), func(b []byte) string { return string(b) })
)

func drawID[ID ~uint32, T any](t *rapid.T, table []T) ID {
	return ID(rapid.IntRange(0, len(table)-1).Draw(t, "id"))
}

// drawList fills every field at random, so that one added to the model and not
// to the format fails the round trip. mend brings the values into range.
func drawList[T any](t *rapid.T, mend func(*T)) []T {
	list := rapid.SliceOfN(rapid.Make[T](), 0, 3).Draw(t, "list")
	for i := range list {
		mend(&list[i])
	}
	return list
}

// grow adds random table entries and a slice to a run, and changes a thread.
func grow(t *rapid.T, b *Builder) {
	run := b.Run
	duration := func() time.Duration { return anyTime.Draw(t, "time") }
	thread := func() ThreadID { return drawID[ThreadID](t, run.Threads) }
	stack := func() StackID { return drawID[StackID](t, run.Stacks) }

	object := b.Object(rapid.Make[Object]().Draw(t, "object"))
	b.Series(anyName.Draw(t, "series"), anyName.Draw(t, "of"))
	var frames []FrameID
	drawList(t, func(f *Frame) { frames = append(frames, b.Frame(*f)) })
	b.Stack(frames)
	drawList(t, func(added *Thread) {
		added.Leader, added.Start, added.End = thread(), duration(), duration()
		b.Thread(*added)
	})
	if id := thread(); id != 0 {
		run.Threads[id].Name, run.Threads[id].Leader = anyName.Draw(t, "name"), thread()
	}
	if rapid.Bool().Draw(t, "note") {
		b.Note(rapid.String().Draw(t, "sentence"))
	}
	run.Slices = append(run.Slices, Slice{
		Start: run.End(), End: run.End() + 1 + duration()%time.Hour,
		Times: drawList(t, func(e *Time) {
			e.Thread, e.Peer, e.Stack, e.Duration = thread(), thread(), stack(), duration()
			e.State, e.Wake, e.Object = e.State%(Sampling+1), e.Wake%(WakeDiskFlush+1), object
		}),
		Ticks: Ticks{First: run.End() + duration()%time.Second, Step: rapid.Uint32Min(1<<12).Draw(t, "step")},
		Spans: drawList(t, func(e *Span) {
			e.Thread, e.Peer, e.Stack, e.Object, e.From, e.To = thread(), thread(), stack(), object, min(e.From, e.To), max(e.From, e.To)
			e.State, e.Wake = e.State%(Blocked+1), e.Wake%(WakeDiskFlush+1)
		}),
		OutsideSamples: drawList(t, func(e *Sample) { e.Thread, e.Stack = thread(), stack() }),
		Samples:        drawList(t, func(e *Sample) { e.Thread, e.Stack = thread(), stack() }),
		Activity: drawList(t, func(e *Activity) {
			e.Thread, e.CPU, e.User, e.System = thread(), duration(), duration(), duration()
		}),
		Requests: drawList(t, func(e *Requests) {
			e.Device, e.Issuer, e.Op, e.Latency, e.Queued = drawID[SeriesID](t, run.Series), thread(), e.Op%(OpOther+1), duration(), duration()
		}),
		RequestTotals: drawList(t, func(e *RequestTotal) { e.Thread, e.Latency, e.Server = thread(), duration(), object }),
		RequestSpans: drawList(t, func(e *RequestSpan) {
			e.Thread, e.Queued, e.Latency, e.Ago = thread(), duration(), duration(), duration()
			e.Finisher, e.Server, e.Client = thread(), object, object
			e.From, e.Taken = min(e.From, e.Taken, e.To), min(max(e.From, e.Taken), e.To)
		}),
		Unseen:    duration(),
		Listeners: drawList(t, func(e *Listener) { e.Process, e.Server = thread(), object }),
		Objects: ObjectUse{
			Traced:    duration(),
			Calls:     drawList(t, func(e *Calls) { e.Object, e.Process, e.Time, e.Longest = object, thread(), duration(), duration() }),
			Latencies: drawList(t, func(e *CallLatencies) { e.Object = object }),
			Readings:  drawList(t, func(e *Reading) { e.Object = object }),
		},
		Counts: drawList(t, func(e *Count) { e.Series = drawID[SeriesID](t, run.Series) }),
	})
}

func TestWhatIsAppendedIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		w := NewWriter(&file)
		var runs []*Run
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			b := NewBuilder(Info{Tier: TierEBPF})
			runs = append(runs, b.Run)
			for range rapid.IntRange(1, 3).Draw(t, "appends") {
				had := len(b.Run.Slices)
				for range rapid.IntRange(0, 2).Draw(t, "slices") {
					grow(t, b)
				}
				if err := w.Append(b.Run, b.Run.Slices[had:]); err != nil {
					t.Fatal(err)
				}
			}
		}
		unclosed := decoded(t, file.Bytes())
		assertEqual(t, runs, unclosed.Runs)
		assertEqual(t, 1, len(unclosed.Warnings))
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		assertEqual(t, &Recording{Runs: runs}, decoded(t, file.Bytes()))
		assertEqual(t, &Recording{Runs: runs}, decoded(t, encoded(t, runs...)))
	})
}
