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

func payload[T any](records []T, encode func(*encoder, T)) []byte {
	var e encoder
	for _, record := range records {
		start := len(e.data)
		encode(&e, record)
		e.prefixLength(start)
	}
	return e.data
}

// FuzzPayloads reaches the decoders, which checksums hide from FuzzRead.
func FuzzPayloads(f *testing.F) {
	run := exampleRun(4)
	frames, stacks := payload(run.Frames, (*encoder).frame), payload(run.Stacks, (*encoder).stack)
	series, times := payload(run.Series, (*encoder).series), payload(run.Slices, (*encoder).slice)
	var next ThreadID
	threads := payload(run.Threads, func(e *encoder, thread Thread) {
		e.thread(next, thread)
		next++
	})
	info := []byte(`{"tier":"ebpf","started":"2026-01-02T03:04:05Z","phases":[{"name":"a","end":5,"work":{"amount":1}}]}`)
	f.Add(info, frames, stacks, series, threads, times)
	f.Fuzz(func(t *testing.T, info, frames, stacks, series, threads, times []byte) {
		chunks := []chunk{
			packed(kindRun, info), packed(kindFrames, frames), packed(kindStacks, stacks),
			packed(kindSeries, series), packed(kindThreads, threads), packed(kindSlices, times),
		}
		chunks = slices.DeleteFunc(chunks, func(c chunk) bool { return c.rawSize == 0 })
		checkRead(t, forgedAs(1, chunks...))
		checkRead(t, forgedAs(2, chunks...))
	})
}
