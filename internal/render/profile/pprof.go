package profile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

// A Kind is the part of the wall time that a profile holds.
type Kind string

// The kinds. Each is also the name of its sample type.
const (
	// Wall is all the time, with further sample types that split it.
	Wall Kind = "wall"
	CPU  Kind = cause.GroupCPU
	Idle Kind = cause.GroupIdle
)

// Options adjust a profile. The zero value gives the whole wall time.
type Options struct {
	Kind Kind
	// Start is when the profiled time began, if that is known.
	Start time.Time
}

func (o Options) holds(c cause.Cause) bool {
	return o.Kind == "" || o.Kind == Wall || string(o.Kind) == c.Group()
}

const (
	kernelFile = "[kernel.kallsyms]"
	// labelFile is the mapping of the frames that name a cause or a process.
	labelFile = "[lull]"
	// Pyroscope files any sample type with "cpu" in its name as CPU time, so no other has it.
	typeUnplaced = "unplaced"
	typeCalls    = "calls"
)

// Pprof writes one report as a gzipped profile. It holds no command line.
func Pprof(w io.Writer, report *analyze.Report, options Options) error {
	b := newBuilder(options, report)
	b.add(samples(report, 1), false)
	return b.profile.Write(w)
}

// PprofDiff writes a difference at the new side's work. The base's samples are
// negative and labelled, as after pprof's -diff_base.
func PprofDiff(w io.Writer, diff *analyze.Diff, options Options) error {
	b := newBuilder(options, diff.New, diff.Base)
	b.profile.Comments = append(b.profile.Comments, fmt.Sprintf("base scaled by %.4g to equal work", BaseScale(diff)))
	b.add(samples(diff.New, 1), false)
	b.add(samples(diff.Base, BaseScale(diff)), true)
	return b.profile.Write(w)
}

type builder struct {
	options   Options
	profile   *pprof.Profile
	mappings  map[string]*pprof.Mapping
	locations map[recording.Frame]*pprof.Location
	functions map[recording.Frame]*pprof.Function // by their frames without lines
}

func newBuilder(options Options, reports ...*analyze.Report) *builder {
	report, types := reports[0], sampleTypes(options.Kind, reports)
	b := &builder{options: options, mappings: map[string]*pprof.Mapping{}, locations: map[recording.Frame]*pprof.Location{}, functions: map[recording.Frame]*pprof.Function{}}
	b.profile = &pprof.Profile{
		SampleType:        types,
		DefaultSampleType: types[0].Type,
		PeriodType:        &pprof.ValueType{Type: types[0].Type, Unit: types[0].Unit},
		Period:            1,
		DurationNanos:     int64(math.Round(report.WallSeconds * 1e9)),
		Comments: []string{plain.Text(fmt.Sprintf("lull, %s tier; work: %s", report.Tier,
			units.Amount(report.Work.Amount, report.Work.Unit)))},
	}
	if report.Name != "" {
		b.profile.Comments = append(b.profile.Comments, "phase: "+plain.Text(report.Name))
	}
	if !options.Start.IsZero() {
		b.profile.TimeNanos = options.Start.UnixNano()
	}
	b.mapping(labelFile)
	b.mapping(kernelFile)
	return b
}

func sampleTypes(kind Kind, reports []*analyze.Report) []*pprof.ValueType {
	nanoseconds := func(name string) *pprof.ValueType { return &pprof.ValueType{Type: name, Unit: "nanoseconds"} }
	if kind != "" && kind != Wall {
		return []*pprof.ValueType{nanoseconds(string(kind))}
	}
	types := []*pprof.ValueType{nanoseconds(string(Wall)), nanoseconds(cause.GroupCPU), nanoseconds(cause.GroupReady), nanoseconds(cause.GroupIdle)}
	var unplaced, calls bool
	for _, report := range reports {
		for _, stack := range report.Profile {
			unplaced, calls = unplaced || typeOf(stack.Cause) == typeUnplaced, calls || stack.Calls > 0
		}
	}
	if unplaced {
		types = append(types, nanoseconds(typeUnplaced))
	}
	if calls {
		types = append(types, &pprof.ValueType{Type: typeCalls, Unit: "count"})
	}
	return types
}

func typeOf(c cause.Cause) string {
	switch group := c.Group(); group {
	case cause.GroupCPU, cause.GroupReady, cause.GroupIdle:
		return group
	}
	return typeUnplaced
}

func (b *builder) add(all []sample, isBase bool) {
	for _, s := range all {
		if !b.options.holds(s.Cause) || s.nanos == 0 && s.calls == 0 {
			continue
		}
		out := &pprof.Sample{Label: map[string][]string{"cause": {string(s.Cause)}}}
		if isBase {
			s.nanos, s.calls = -s.nanos, -s.calls
			out.Label["pprof::base"] = []string{"true"}
		}
		out.Value = make([]int64, len(b.profile.SampleType))
		for i, sampleType := range b.profile.SampleType {
			switch sampleType.Type {
			case string(Wall), typeOf(s.Cause):
				out.Value[i] = s.nanos
			case typeCalls:
				out.Value[i] = s.calls
			}
		}
		tasks, frames := pathOf(s.StackTime)
		if frames = slices.Clone(frames); s.Process != "" {
			out.Label["process"] = []string{plain.Text(s.Process)}
		}
		if s.End != nil {
			out.Label["root_cause"] = []string{string(s.End.Cause)}
		}
		if s.End != nil || s.Cause == cause.User {
			for _, task := range slices.Backward(tasks) {
				frames = append(frames, recording.Frame{Function: task, Module: labelFile})
			}
		}
		for _, frame := range append(frames, recording.Frame{Function: string(s.Cause), Module: labelFile}) {
			out.Location = append(out.Location, b.location(frame))
		}
		b.profile.Sample = append(b.profile.Sample, out)
	}
}

// location gives ids in order from 1, since Parca indexes by them.
func (b *builder) location(frame recording.Frame) *pprof.Location {
	if frame.Kernel {
		frame.Module = kernelFile
	} else if frame.Module == "" {
		frame.Module = "[user]"
	}
	if b.locations[frame] == nil {
		id, name := uint64(len(b.profile.Location)+1), plain.Text(frame.Function)
		whole := frame
		if whole.Line = 0; b.functions[whole] == nil {
			b.functions[whole] = &pprof.Function{ID: uint64(len(b.functions) + 1), Name: name, SystemName: name, Filename: plain.Text(string(frame.File))}
			b.profile.Function = append(b.profile.Function, b.functions[whole])
		}
		b.locations[frame] = &pprof.Location{ID: id, Mapping: b.mapping(frame.Module), Line: []pprof.Line{{Function: b.functions[whole], Line: int64(frame.Line)}}}
		b.profile.Location = append(b.profile.Location, b.locations[frame])
	}
	return b.locations[frame]
}

func (b *builder) mapping(file string) *pprof.Mapping {
	if b.mappings[file] == nil {
		// HasFunctions keeps readers from looking for the file to symbolize it.
		b.mappings[file] = &pprof.Mapping{ID: uint64(len(b.profile.Mapping) + 1), File: plain.Text(file), HasFunctions: true}
		b.profile.Mapping = append(b.profile.Mapping, b.mappings[file])
	}
	return b.mappings[file]
}
