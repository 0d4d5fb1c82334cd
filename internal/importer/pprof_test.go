package importer

import (
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
)

// pprofOf has one sample, in copy inlined into vfs_read, with a value for each "type/unit".
func pprofOf(values []int64, types ...string) string {
	kernel := &pprof.Mapping{ID: 1, File: "[kernel.kallsyms]"}
	functions := []*pprof.Function{{ID: 1, Name: "copy"}, {ID: 2, Name: "vfs_read"}}
	locations := []*pprof.Location{{ID: 1, Mapping: kernel, Line: []pprof.Line{{Function: functions[0]}, {Function: functions[1]}}}, {ID: 2}}
	p := &pprof.Profile{
		Mapping: []*pprof.Mapping{kernel}, Function: functions, Location: locations,
		Sample: []*pprof.Sample{{Location: locations, Value: values, Label: map[string][]string{"comm": {"dd"}}}},
	}
	for _, kind := range types {
		name, unit, _ := strings.Cut(kind, "/")
		p.SampleType = append(p.SampleType, &pprof.ValueType{Type: name, Unit: unit})
	}
	var file strings.Builder
	_ = p.WriteUncompressed(&file)
	return file.String()
}

var cpuProfile = pprofOf([]int64{3, 30}, "samples/count", "cpu/milliseconds")

var pprofExamples = []example{
	{name: "CPU", input: cpuProfile, want: []string{"30 milliseconds: copy=30"}, note: "CPU only"},
	{name: "gzip", input: gzipped(cpuProfile), want: []string{"30 milliseconds: copy=30"}},
	{name: "wall before its parts", input: pprofOf([]int64{9, 4}, "wall/nanoseconds", "idle/nanoseconds"), want: []string{"9 nanoseconds: copy=9"}},
	{name: "counts alone", input: pprofOf([]int64{3}, "samples/count"), want: []string{"3 samples: copy=3"}, note: "nominal"},
	{name: "heap", input: pprofOf([]int64{3, 64}, "objects/count", "space/bytes"), failure: "none of them is time"},
	{name: "difference", input: pprofOf([]int64{-3}, "cpu/seconds"), failure: "is a difference"},
	{name: "cut short", input: cpuProfile[:len(cpuProfile)-9], failure: "damaged pprof profile"},
}

func TestPprof(t *testing.T) {
	for _, e := range pprofExamples {
		t.Run(e.name, func(t *testing.T) { e.check(t, e.input) })
	}
	equal(t, []string{"dd: copy* vfs_read* [unknown] 30ms"}, stacks(mustRead(t, cpuProfile).Recording().Runs[0]))
}
