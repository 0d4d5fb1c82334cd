package redact

import (
	"reflect"
	"regexp"

	"lull/recording"
)

// cLibrary matches the modules whose functions every program has.
var cLibrary = regexp.MustCompile(`(^|/)lib(c|pthread)[.-][^/]*$`)

// everyName replaces each recording.Name that a value leads to.
func (s *scrubber) everyName(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[recording.Name]() {
			value.SetString(s.alias("name", value.String()))
		}
	case reflect.Pointer:
		s.everyName(value.Elem())
	case reflect.Slice:
		// Slices hold only numbers, as a test proves, and there are many.
		if value.Type().Elem() == reflect.TypeFor[recording.Slice]() {
			return
		}
		for i := range value.Len() {
			s.everyName(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				s.everyName(value.Field(i))
			}
		}
	}
}

// hideOutsiders replaces the names of other programs and of their functions. Whoever
// shares a recording means to name the workload, but not what else the machine runs.
func (s *scrubber) hideOutsiders(run *recording.Run) {
	ours := make([]bool, len(run.Stacks))
	for _, slice := range run.Slices {
		for _, t := range slice.Times {
			ours[t.Stack] = true
		}
		for _, sample := range slice.Samples {
			ours[sample.Stack] = true
		}
		for _, span := range slice.Spans {
			ours[span.Stack] = ours[span.Stack] || !run.Threads[span.Thread].Outside
		}
	}
	used, kept := make([]bool, len(run.Frames)), make([]bool, len(run.Frames))
	for id, stack := range run.Stacks {
		for _, frame := range stack {
			used[frame], kept[frame] = true, kept[frame] || ours[id]
		}
	}
	for id := range run.Frames {
		if frame := &run.Frames[id]; used[id] && !kept[id] && !frame.Kernel && !cLibrary.MatchString(frame.Module) {
			frame.Module = s.alias("module", frame.Module)
			if frame.Function != recording.UnknownFunction {
				frame.Function = s.alias("function", frame.Function)
			}
		}
	}
	for id := range run.Threads {
		if thread := &run.Threads[id]; thread.Role() == recording.RoleOutsider {
			thread.Name, thread.Process = s.alias("task", thread.Name), s.alias("task", thread.Process)
		}
	}
}
