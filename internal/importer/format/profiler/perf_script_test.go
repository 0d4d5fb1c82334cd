package profiler_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"lull/internal/importer"
	"lull/internal/importer/importertest"
)

const perfFrames = "\tffffffff81000010 rep_movs+0x10 ([kernel.kallsyms])\n\t    7f0000001000 read+0xd (/usr/lib/libc.so.6)\n\n"

func perfSample(name, header, want string) importertest.Example {
	return importertest.Example{Name: name, Input: header + "\n" + perfFrames, Want: []string{want}}
}

var perfExamples = []importertest.Example{
	perfSample("usual", "dd 12 [001] 5.000001: 250000 cpu-clock:pppH: ", "250000 nanoseconds: rep_movs=250000"),
	perfSample("odd process name", "Web Content 2 12/13 5.000001: 900 cycles:P: ", "900 cycles: rep_movs=900"),
	perfSample("no period", "dd 12 [001] 5.000001: cycles: ", "1 samples: rep_movs=1"),
	perfSample("no time", "dd 12 cycles: ", "1 samples: rep_movs=1"),
	perfSample("mode", "dd 12 K 5.000001: 250000 cpu-clock: ", "250000 nanoseconds: rep_movs=250000"),
	perfSample("side-band records", "dd 12 5.000000: PERF_RECORD_COMM exec: dd:12/12\ndd 12 5.000001: 9 cycles: ", "9 cycles: rep_movs=9"),
	{Name: "tracepoint", Input: "dd 12 [001] 5.000001: block:block_rq_issue: 8,0 R 4096\n" + perfFrames, Want: []string{"1 events: rep_movs=1"}, Note: "does not measure time"},
	{Name: "no call chain", Input: "   dd 12 5.000001: 9 cycles:  ffffffff81000010 rep_movs+0x10 ([kernel.kallsyms])\n", Want: []string{"9 cycles: rep_movs=9"}, Note: "perf record -g"},
	{
		Name:  "events stay apart",
		Input: "dd 12 5.1: 70 instructions: \n" + perfFrames + "dd 12 5.2: 90 cycles: \n" + perfFrames,
		Want:  []string{"[cycles] 90 cycles: rep_movs=90", "[instructions] 70 events: rep_movs=70"},
	},
}

func TestPerfScript(t *testing.T) { importertest.CheckExamples(t, perfExamples) }

func TestPerfScriptFrames(t *testing.T) {
	const header = "dd 12 5.000001: 1000 cpu-clock: \n"
	for input, want := range map[string]string{
		header + perfFrames: "dd: rep_movs* read 1µs",
		header + "\t 4010 f<int (*)(int)>(a, b)+0x4 (/opt/my app (deleted))\n  a.cc:12\n\t 4020 [unknown] ([unknown])\n": "dd: f<int (*)(int)>(a, b) [unknown] 1µs",
		header + "\t c0100 ext4_map (/lib/modules/6.1/ext4.ko.xz)\n\t c0200 vfs_read (/boot/vmlinux-6.1)\n":              "dd: ext4_map* vfs_read* 1µs",
		"dd 12/12 \n" + perfFrames + "dd 12/13 \n" + perfFrames:                                                          "dd: rep_movs* read 2ms",
		"\n" + perfFrames + perfFrames: ": rep_movs* read 2ms",
	} {
		importertest.Equal(t, []string{want}, importertest.Stacks(importertest.MustRead(t, input).Recording().Runs[0]))
	}
}

func TestBacktraceInAMailIsNoProfile(t *testing.T) {
	importertest.Example{Want: []string{"dd: 400000 B/s"}}.Check(t, "It hangs here\n\nin dd\n"+perfFrames+importertest.PlainCopy)
}

// perfStream repeats samples of a number of distinct stacks until it has about size bytes.
func perfStream(distinct, size int) (stream io.Reader, length int) {
	var block strings.Builder
	for i := range distinct {
		fmt.Fprintf(&block, "fio %d [%03d] 431.%06d:     250000 cpu-clock:pppH: \n", 4000+i%8, i%4, i)
		for depth := range 14 {
			fmt.Fprintf(&block, "\tffffffff81%06x filemap_get_pages_%d+0x%x ([kernel.kallsyms])\n", i*64+depth, i>>depth, i%512)
		}
		block.WriteString("\t    7f8050af2ad7 __libc_pread64+0x17 (/usr/lib/x86_64-linux-gnu/libc.so.6)\n\n")
	}
	parts := make([]io.Reader, max(size/block.Len(), 1))
	for i := range parts {
		parts[i] = strings.NewReader(block.String())
	}
	return struct {
		io.Reader
		text string // kept alive, so that freeing it hides no growth of the heap
	}{io.MultiReader(parts...), block.String()}, len(parts) * block.Len()
}

func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// A heapProbe notes the live heap when reading reaches it.
type heapProbe struct{ bytes int }

func (p *heapProbe) Read([]byte) (int, error) {
	p.bytes = liveBytes()
	return 0, io.EOF
}

// readPerfStream returns how much the live heap has grown by the stream's end.
func readPerfStream(t testing.TB, stream io.Reader, distinct int) int {
	before, probe := liveBytes(), &heapProbe{}
	rec, err := importer.Read("perf", io.MultiReader(stream, probe))
	if err != nil {
		t.Fatal(err)
	}
	if got := len(rec.Runs[0].Slices[0].Times); got != distinct {
		t.Fatalf("read %d stacks, want %d", got, distinct)
	}
	runtime.KeepAlive(stream)
	return probe.bytes - before
}

func TestPerfScriptMemoryFollowsDistinctStacks(t *testing.T) {
	stream, length := perfStream(200, 20e6)
	if grown := readPerfStream(t, stream, 200); grown > length/20 {
		t.Errorf("the heap grew by %d bytes for 200 stacks in %d bytes", grown, length)
	}
}

func BenchmarkPerfScript(b *testing.B) {
	for _, distinct := range []int{500, 50_000} {
		b.Run(fmt.Sprint(distinct, " stacks in 200 MB"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				stream, length := perfStream(distinct, 200e6)
				b.SetBytes(int64(length))
				b.StartTimer()
				b.ReportMetric(float64(readPerfStream(b, stream, distinct))/1e6, "heap-MB")
			}
		})
	}
}

func FuzzPerfScript(f *testing.F) { importertest.Fuzz(f, perfExamples) }
