package recording

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// checkRead holds Read to its promise: one line of error, or runs that can be
// indexed freely and written again.
func checkRead(t *testing.T, file []byte) {
	got, err := Read(bytes.NewReader(file))
	if err != nil {
		if strings.Contains(err.Error(), "\n") {
			t.Fatalf("not one line: %q", err)
		}
		return
	}
	for _, run := range got.Runs {
		run.Window(run.End()/2, run.End())
	}
	again := decoded(t, encoded(t, got.Runs...))
	for i, run := range again.Runs {
		assertEqual(t, got.Runs[i].Slices, run.Slices)
		assertEqual(t, got.Runs[i].Threads, run.Threads)
	}
}

func FuzzRead(f *testing.F) {
	file, sizes := appended(f, exampleRun(4))
	f.Add(file)
	f.Add(file[:sizes[1]+5])
	f.Fuzz(checkRead)
}

// FuzzPayloads reaches the decoders, which checksums hide from FuzzRead.
func FuzzPayloads(f *testing.F) {
	run := exampleRun(4)
	var frames, stacks, series, threads, times encoder
	for _, frame := range run.Frames {
		frames.frame(frame)
	}
	for _, stack := range run.Stacks {
		stacks.stack(stack)
	}
	series.series(run.Series[0])
	for id, thread := range run.Threads {
		threads.thread(ThreadID(id), thread)
	}
	for _, slice := range run.Slices {
		times.slice(slice)
	}
	info := []byte(`{"tier":"ebpf","started":"2026-01-02T03:04:05Z","phases":[{"name":"a","end":5,"work":{"amount":1}}]}`)
	f.Add(info, frames.data, stacks.data, series.data, threads.data, times.data)
	f.Fuzz(func(t *testing.T, info, frames, stacks, series, threads, times []byte) {
		chunks := []chunk{
			packed(kindRun, info), packed(kindFrames, frames), packed(kindStacks, stacks),
			packed(kindSeries, series), packed(kindThreads, threads), packed(kindSlices, times),
		}
		checkRead(t, forged(slices.DeleteFunc(chunks, func(c chunk) bool { return c.rawSize == 0 })...))
	})
}
