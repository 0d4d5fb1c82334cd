package profiler_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

// pprofOf has one sample, in copy inlined into vfs_read, with a value for each "type/unit".
var pprofExamples = []importertest.Example{
	{Name: "CPU", Input: importertest.CPUProfile, Want: []string{"30 milliseconds: copy=30"}, Note: "CPU only"},
	{Name: "gzip", Input: importertest.Gzipped(importertest.CPUProfile), Want: []string{"30 milliseconds: copy=30"}},
	{Name: "wall before its parts", Input: importertest.PprofOf([]int64{9, 4}, "wall/nanoseconds", "idle/nanoseconds"), Want: []string{"9 nanoseconds: copy=9"}},
	{Name: "counts alone", Input: importertest.PprofOf([]int64{3}, "samples/count"), Want: []string{"3 samples: copy=3"}, Note: "nominal"},
	{Name: "heap", Input: importertest.PprofOf([]int64{3, 64}, "objects/count", "space/bytes"), Failure: "none of them is time"},
	{Name: "difference", Input: importertest.PprofOf([]int64{-3}, "cpu/seconds"), Failure: "is a difference"},
	{Name: "cut short", Input: importertest.CPUProfile[:len(importertest.CPUProfile)-9], Failure: "damaged pprof profile"},
}

func TestPprof(t *testing.T) {
	for _, e := range pprofExamples {
		t.Run(e.Name, func(t *testing.T) { e.Check(t, e.Input) })
	}
	importertest.Equal(t, []string{"dd: copy* vfs_read* [unknown] 30ms"}, importertest.Stacks(importertest.MustRead(t, importertest.CPUProfile).Recording().Runs[0]))
}

func FuzzPprof(f *testing.F) { importertest.Fuzz(f, pprofExamples) }
