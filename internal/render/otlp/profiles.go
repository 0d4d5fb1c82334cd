package otlp

import (
	"fmt"

	pprof "github.com/google/pprof/profile"
	profiles "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"

	"lull/analyze"
	"lull/internal/render/profile"
)

// Profiles holds what the pprof export of a report does, with a profile for each of its sample types.
// Each sample names its root: the chain of tasks, and what the last of them spent the time on.
func Profiles(source Source, report *analyze.Report, options profile.Options) Message {
	from, d := profile.Of(report, options), newDictionary()
	scope := &profiles.ScopeProfiles{Scope: source.scope()}
	for _, kind := range from.SampleType {
		valueType := &profiles.ValueType{TypeStrindex: d.text(kind.Type), UnitStrindex: d.text(kind.Unit)}
		scope.Profiles = append(scope.Profiles, &profiles.Profile{
			SampleType: valueType, PeriodType: valueType, Period: 1,
			TimeUnixNano: uint64(max(0, from.TimeNanos)), DurationNano: uint64(max(0, from.DurationNanos)),
		})
	}
	// Samples of one profile that have the same stack and attributes are to be one.
	places := map[string]int32{}
	for _, sample := range from.Sample {
		stack, attributes := d.stack(sample.Location), d.attributesOf(sample)
		for i, value := range sample.Value {
			if to := scope.Profiles[i]; value != 0 {
				at := intern(places, &to.Samples, fmt.Sprint(i, stack, attributes), func() *profiles.Sample {
					return &profiles.Sample{StackIndex: stack, AttributeIndices: attributes, Values: []int64{0}}
				})
				to.Samples[at].Values[0] += value
			}
		}
	}
	var process string
	if len(report.Threads) > 0 {
		process = report.Threads[0].Process
	}
	// A request has the same fields as the data.
	return encode(SignalProfiles, &profiles.ProfilesData{
		ResourceProfiles: []*profiles.ResourceProfiles{{Resource: source.resource(process), ScopeProfiles: []*profiles.ScopeProfiles{scope}}},
		Dictionary:       d.ProfilesDictionary,
	})
}

// A dictionary holds each thing once, after the zero value that every table must begin with.
type dictionary struct {
	*profiles.ProfilesDictionary
	texts, stacks map[string]int32
	attributes    map[[2]string]int32
	mappings      map[*pprof.Mapping]int32
	locations     map[*pprof.Location]int32
	functions     map[[2]string]int32
}

func newDictionary() *dictionary {
	return &dictionary{
		ProfilesDictionary: &profiles.ProfilesDictionary{
			MappingTable: []*profiles.Mapping{{}}, LocationTable: []*profiles.Location{{}}, FunctionTable: []*profiles.Function{{}},
			StringTable: []string{""}, AttributeTable: []*profiles.KeyValueAndUnit{{}}, StackTable: []*profiles.Stack{{}},
			LinkTable: []*profiles.Link{{TraceId: make([]byte, 16), SpanId: make([]byte, 8)}},
		},
		texts: map[string]int32{"": 0}, stacks: map[string]int32{}, attributes: map[[2]string]int32{},
		mappings: map[*pprof.Mapping]int32{}, locations: map[*pprof.Location]int32{}, functions: map[[2]string]int32{},
	}
}

// intern returns the place of a key's entry in a table, and makes the entry if there is none.
func intern[Key comparable, Entry any](places map[Key]int32, table *[]Entry, key Key, entry func() Entry) int32 {
	place, known := places[key]
	if !known {
		*table = append(*table, entry())
		place = int32(len(*table) - 1)
		places[key] = place
	}
	return place
}

func (d *dictionary) text(value string) int32 {
	return intern(d.texts, &d.StringTable, value, func() string { return value })
}

func (d *dictionary) attribute(key, value string) int32 {
	return intern(d.attributes, &d.AttributeTable, [2]string{key, value}, func() *profiles.KeyValueAndUnit {
		return &profiles.KeyValueAndUnit{KeyStrindex: d.text(key), Value: text(value)}
	})
}

func (d *dictionary) attributesOf(sample *pprof.Sample) (places []int32) {
	for _, names := range [][2]string{
		{profile.LabelProcess, "process.executable.name"}, {profile.LabelCause, "lull.cause"}, {profile.LabelPhase, "lull.phase"},
		{profile.LabelRootCause, keyRootCause}, {profile.LabelChain, keyRootChain}, {profile.LabelMechanism, keyRootMechanism},
	} {
		for _, value := range sample.Label[names[0]] {
			places = append(places, d.attribute(names[1], value))
		}
	}
	return places
}

func (d *dictionary) stack(locations []*pprof.Location) int32 {
	places := make([]int32, len(locations))
	for i, location := range locations {
		places[i] = intern(d.locations, &d.LocationTable, location, func() *profiles.Location { return d.newLocation(location) })
	}
	return intern(d.stacks, &d.StackTable, fmt.Sprint(places), func() *profiles.Stack { return &profiles.Stack{LocationIndices: places} })
}

func (d *dictionary) newLocation(from *pprof.Location) *profiles.Location {
	to := &profiles.Location{MappingIndex: intern(d.mappings, &d.MappingTable, from.Mapping, func() *profiles.Mapping {
		return &profiles.Mapping{FilenameStrindex: d.text(from.Mapping.File)}
	})}
	if from.Mapping.File == profile.KernelFile {
		to.AttributeIndices = []int32{d.attribute("profile.frame.type", "kernel")}
	}
	for _, line := range from.Line {
		name, file := line.Function.Name, line.Function.Filename
		to.Lines = append(to.Lines, &profiles.Line{Line: line.Line, FunctionIndex: intern(d.functions, &d.FunctionTable, [2]string{name, file}, func() *profiles.Function {
			return &profiles.Function{NameStrindex: d.text(name), FilenameStrindex: d.text(file)}
		})})
	}
	return to
}
