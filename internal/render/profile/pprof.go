package profile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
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
	// KernelFile is the mapping of the kernel's frames.
	KernelFile = "[kernel.kallsyms]"
	// labelFile is the mapping of the frames that name a cause or a process.
	labelFile = "[lull]"
	// Pyroscope files any sample type with "cpu" in its name as CPU time, so no other has it.
	typeUnplaced = "unplaced"
	typeCalls    = "calls"
)

// The labels of a sample.
const (
	LabelCause   = "cause"
	LabelProcess = "process"
	LabelPhase   = "phase"
	// These are of the root that the time is part of.
	LabelRootCause = "root_cause"
	LabelChain     = "chain"
	LabelMechanism = "mechanism"
)

// Of makes the profile of one report. It holds no command line.
func Of(report *analyze.Report, options Options) *pprof.Profile {
	b := newBuilder(options, report)
	b.describe(report, "")
	b.add(report, 1, false)
	return b.profile
}

// Pprof writes that profile, gzipped.
func Pprof(w io.Writer, report *analyze.Report, options Options) error {
	return Of(report, options).Write(w)
}

// PprofDiff writes a difference with all its phases, each at the new side's work.
// The base's samples are negative and labelled, as after pprof's -diff_base.
func PprofDiff(w io.Writer, diff *analyze.Diff, options Options) error {
	var reports []*analyze.Report
	for _, phase := range phasesOf(diff) {
		reports = append(reports, phase.New, phase.Base)
	}
	b := newBuilder(options, reports...)
	for _, phase := range phasesOf(diff) {
		b.describe(phase.New, fmt.Sprintf("; base scaled by %.4g to equal work", BaseScale(phase)))
		b.add(phase.New, 1, false)
		b.add(phase.Base, BaseScale(phase), true)
	}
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
	types := sampleTypes(options.Kind, reports)
	b := &builder{options: options, mappings: map[string]*pprof.Mapping{}, locations: map[recording.Frame]*pprof.Location{}, functions: map[recording.Frame]*pprof.Function{}}
	b.profile = &pprof.Profile{
		SampleType:        types,
		DefaultSampleType: types[0].Type,
		PeriodType:        &pprof.ValueType{Type: types[0].Type, Unit: types[0].Unit},
		Period:            1,
	}
	if !options.Start.IsZero() {
		b.profile.TimeNanos = options.Start.UnixNano()
	}
	b.mapping(labelFile)
	b.mapping(KernelFile)
	return b
}

// mostComments keeps the comments, which pprof prints above its table, from filling the first screen.
const mostComments = 4

// describe counts a report in the profile's duration, and gives it a comment.
func (b *builder) describe(report *analyze.Report, more string) {
	b.profile.DurationNanos += int64(math.Round(report.WallSeconds * 1e9))
	comment := fmt.Sprintf("lull, %s tier; work: %s%s", report.Tier, units.Amount(report.Work.Amount, report.Work.Unit), more)
	if report.Name != "" {
		comment += "; phase: " + report.Name
	}
	switch count := len(b.profile.Comments); {
	case count < mostComments:
		b.profile.Comments = append(b.profile.Comments, plain.Text(comment))
	case count == mostComments:
		b.profile.Comments = append(b.profile.Comments, "and more phases, which -tags lists")
	}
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

func (b *builder) add(report *analyze.Report, scale float64, isBase bool) {
	for _, s := range samples(report, scale) {
		if !b.options.holds(s.Cause) || s.nanos == 0 && s.calls == 0 {
			continue
		}
		out := &pprof.Sample{Label: labelsOf(s.StackTime, report)}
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
		frames = slices.Concat(leafOf(s.StackTime, frames), frames)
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

func labelsOf(stack *analyze.StackTime, report *analyze.Report) map[string][]string {
	// A root that is too small for the report to list is told by the stack's own path.
	root := analyze.Root{Cause: stack.Cause}
	if root.Chain, _ = pathOf(stack); stack.End != nil {
		root.Cause = stack.End.Cause
	}
	if at := slices.IndexFunc(report.Roots, func(r analyze.Root) bool { return r.Key != "" && r.Key == stack.Root }); at >= 0 {
		root = report.Roots[at]
	}
	labels := map[string][]string{}
	for key, value := range map[string]string{
		LabelCause: string(stack.Cause), LabelProcess: stack.Process, LabelPhase: report.Name,
		LabelRootCause: string(root.Cause), LabelChain: strings.Join(root.Chain, " -> "), LabelMechanism: root.Mechanism,
	} {
		if value != "" {
			labels[key] = []string{plain.Text(value)}
		}
	}
	return labels
}

// leafOf returns a frame to end a stack with, unless its own leaf is a named function that was running.
//
// pprof -top lists leaves. Every wait's is the scheduler, and that of time with no stack would be its task.
// The frame has the name that the table of functions gives the time, and its cause.
func leafOf(stack *analyze.StackTime, frames []recording.Frame) []recording.Frame {
	function := stack.Function()
	if len(frames) > 0 && frames[0].Function == function.Name && typeOf(function.Cause) != cause.GroupIdle {
		return nil
	}
	name := "[" + string(function.Cause) + "]" // pprof removes what is in round or angle brackets
	if function.Name != "<"+string(function.Cause)+">" {
		name = function.Name + " " + name
	}
	return []recording.Frame{{Function: name, Module: labelFile}}
}

// location gives ids in order from 1, since Parca indexes by them.
func (b *builder) location(frame recording.Frame) *pprof.Location {
	if frame.Kernel {
		frame.Module = KernelFile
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
