package recording

import (
	"bytes"
	"flag"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

var hourTo = flag.String("hour-to", "", "a `folder` in which BenchmarkReadHour keeps its hours, for timing other commands")

// The recordings that are stretched to an hour: fio's direct reads at depth 32,
// and its buffered reads, writes and fsyncs on a pool of io_uring workers.
var hourSources = []string{"deep-queue.lull", "busy.lull"}

// sumLike adds up the entries that share a key.
func sumLike[T any, Key comparable](entries []T, key func(T) Key, add func(sum *T, entry T)) (sums []T) {
	index := map[Key]int{}
	for _, entry := range entries {
		if i, seen := index[key(entry)]; seen {
			add(&sums[i], entry)
		} else {
			index[key(entry)] = len(sums)
			sums = append(sums, entry)
		}
	}
	return sums
}

// joined returns the one slice that a recorder would have cut instead of several.
func joined(parts []Slice) (s Slice) {
	for _, p := range parts {
		s.End += p.Length()
		s.Times, s.Samples = append(s.Times, p.Times...), append(s.Samples, p.Samples...)
		s.Activity, s.Requests = append(s.Activity, p.Activity...), append(s.Requests, p.Requests...)
		s.Counts = append(s.Counts, p.Counts...)
	}
	for i := range s.Times {
		s.Times[i].Flags &^= Open | Resumed
	}
	s.Times = sumLike(s.Times,
		func(t Time) Time { t.Count, t.Duration = 0, 0; return t },
		func(sum *Time, t Time) { sum.Count += t.Count; sum.Duration += t.Duration })
	s.Samples = sumLike(s.Samples,
		func(e Sample) Sample { e.Count = 0; return e },
		func(sum *Sample, e Sample) { sum.Count += e.Count })
	s.Activity = sumLike(s.Activity,
		func(a Activity) ThreadID { return a.Thread },
		func(sum *Activity, a Activity) {
			sum.CPU += a.CPU
			sum.DiskRead += a.DiskRead
			sum.DiskWritten += a.DiskWritten
		})
	s.Requests = sumLike(s.Requests,
		func(r Requests) [5]int {
			class := func(total uint64) int { return bits.Len64(total / uint64(r.Count)) }
			return [5]int{int(r.Device), int(r.Issuer), int(r.Op), class(r.Bytes), class(uint64(r.Latency))}
		},
		func(sum *Requests, r Requests) { sum.Count += r.Count; sum.Bytes += r.Bytes; sum.Latency += r.Latency })
	s.Counts = sumLike(s.Counts,
		func(c Count) SeriesID { return c.Series },
		func(sum *Count, c Count) { sum.Value += c.Value })
	return s
}

// hourOf repeats a second from the middle of a run: as it is for five minutes,
// and then as one slice. Like the recorder it appends once a second, so no
// repeat helps to compress another.
func hourOf(t testing.TB, source string, length time.Duration) []byte {
	t.Helper()
	short := released(t, format1+"/"+source).Runs[0]
	middle := short.End() / 2
	run := short.Window(middle-time.Second/2, middle+time.Second/2-tick)
	for i := range run.Threads {
		run.Threads[i].Start, run.Threads[i].End = 0, 0
	}
	fine, coarse := slices.Clone(run.Slices), []Slice{joined(run.Slices)}
	var file bytes.Buffer
	w := NewWriter(&file)
	for now := time.Duration(0); now < length; {
		second := coarse
		if now < length/12 {
			second = fine
		}
		for i := range second {
			s := &second[i]
			s.Start, s.End = now, now+s.Length()
			now = s.End
		}
		if err := w.Append(run, second); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestAnHourOfDirectReadsFitsIn20MB(t *testing.T) {
	const part = 30 // the size is in proportion to the length
	file := hourOf(t, "deep-queue.lull", time.Hour/part)
	if size := len(file) * part; size > 20e6 {
		t.Errorf("an hour takes %d bytes", size)
	}
	assertEqual(t, true, decoded(t, file).Runs[0].End() >= time.Hour/part)
}

func BenchmarkReadHour(b *testing.B) {
	for _, source := range hourSources {
		b.Run(source, func(b *testing.B) {
			file := hourOf(b, source, time.Hour)
			if *hourTo != "" {
				if err := os.WriteFile(filepath.Join(*hourTo, source), file, 0o600); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportAllocs()
			for b.Loop() {
				decoded(b, file)
			}
			b.ReportMetric(float64(len(file))/1e6, "MB/file")
		})
	}
}

func BenchmarkWriteHour(b *testing.B) {
	for b.Loop() {
		hourOf(b, "busy.lull", time.Hour)
	}
}
