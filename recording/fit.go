package recording

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"
)

// A Fit says how much memory a recording's slices may take, and which of them matter.
type Fit struct {
	// Bytes is the room for the slices of all runs; 0 means 32 MiB. It gives way where merging frees too little.
	Bytes int64
	// Windows are the parts of each run that are wanted, or none for all of it.
	Windows []Window
}

// A Window is a part of a run. A To of 0 stands for the run's end.
type Window struct{ From, To time.Duration }

// ReadToFit is [Read] for a recording that is to be analysed, whatever its length. One that outgrows
// its room has neighbouring slices merged as they are read, as if it had been recorded with a longer
// interval. Totals stay exact, and so do the edges of phases and windows. What lies outside the
// windows is merged first, and a note tells of any merging inside them.
func ReadToFit(in io.Reader, fit Fit) (*Recording, error) {
	if len(fit.Windows) == 0 {
		fit.Windows = []Window{{}}
	}
	return read(in, &fitter{windows: fit.Windows, room: cmp.Or(fit.Bytes, 32<<20), coarsest: map[*Run]Ticks{}})
}

// A fitter merges slices while a file is read.
type fitter struct {
	windows    []Window
	room, used int64
	// grain is the length of the stretches whose slices are merged inside the windows; 0 for none.
	grain time.Duration
	// coarsest holds the widest ticks that each run was recorded with.
	coarsest map[*Run]Ticks
}

// take counts a slice that was added to the last run. Merging frees half the room, so its cost stays in proportion.
func (f *fitter) take(runs []*Run, slice *Slice) {
	if run := runs[len(runs)-1]; slice.Ticks.Step > f.coarsest[run].Step {
		f.coarsest[run] = slice.Ticks
	}
	if f.used += memoryOf(reflect.ValueOf(slice).Elem()); f.used <= f.room {
		return
	}
	var longest time.Duration
	for _, run := range runs {
		longest = max(longest, run.End())
	}
	const finestGrain = 250 * time.Millisecond
	for f.mergeAll(runs); f.used > f.room/2 && f.grain < longest/fewestSlices; f.mergeAll(runs) {
		f.grain = max(2*f.grain, finestGrain)
	}
	f.room = max(f.room, 2*f.used)
}

// fewestSlices keeps a timeline of a run that merging does not shrink, as when its threads come and go.
const fewestSlices = 256

// finish gives the last slices the length of the others.
func (f *fitter) finish(runs []*Run) {
	if f.grain == 0 {
		return
	}
	f.mergeAll(runs)
	note := fmt.Sprintf("To save memory, slices were merged to about %v each. A shorter window (--from, --to) is read in more detail.", f.grain)
	for _, run := range runs {
		if run.Tier != TierImported {
			run.Notes = append(run.Notes, note)
		}
	}
}

func (f *fitter) mergeAll(runs []*Run) {
	f.used = 0
	for _, run := range runs {
		edges, open := f.edges(run), openWaits{}
		var merged []Slice
		for rest := run.Slices; len(rest) > 0; {
			count := f.mergeable(rest, edges)
			if count > 1 {
				merged = append(merged, run.merge(rest[:count], open, f.coarsest[run].First))
			} else {
				merged = append(merged, rest[0])
				open.pass(&rest[0])
			}
			clear(rest[:count])
			rest = rest[count:]
			f.used += memoryOf(reflect.ValueOf(&merged[len(merged)-1]).Elem())
		}
		run.Slices = merged
	}
}

// edges returns the instants that no merged slice may cross, in order.
func (f *fitter) edges(run *Run) (edges []time.Duration) {
	for _, phase := range run.Phases {
		edges = append(edges, phase.Start, phase.End)
	}
	for _, window := range f.windows {
		edges = append(edges, window.From, window.To)
	}
	slices.Sort(edges)
	return edges
}

// mergeable returns how many of the leading slices become one.
func (f *fitter) mergeable(rest []Slice, edges []time.Duration) int {
	first := &rest[0]
	wanted := slices.ContainsFunc(f.windows, func(w Window) bool { return first.End > w.From && first.Start < cmp.Or(w.To, maxTime) })
	if wanted && f.grain == 0 {
		return 1
	}
	limit := maxTime
	if next, _ := slices.BinarySearch(edges, first.Start+1); next < len(edges) {
		limit = edges[next]
	}
	coarsest := first.Ticks
	for count := 1; count < len(rest); count++ {
		s := &rest[count]
		apart := s.End > limit || wanted && s.Start/f.grain != first.Start/f.grain
		if apart || s.Start != rest[count-1].End || !s.Ticks.continues(coarsest) {
			return count
		}
		if s.Ticks.Step > coarsest.Step {
			coarsest = s.Ticks
		}
	}
	return len(rest)
}

// Memory returns about how many bytes the run's slices, threads and stacks take.
func (r *Run) Memory() (bytes int64) {
	for i := range r.Slices {
		bytes += memoryOf(reflect.ValueOf(&r.Slices[i]).Elem())
	}
	for _, stack := range r.Stacks {
		bytes += costOf[Stack](1) + costOf[FrameID](len(stack))
	}
	return bytes + int64(len(r.Threads))*int64(reflect.TypeFor[Thread]().Size())
}

// memoryOf returns the bytes that a struct and its lists take.
func memoryOf(value reflect.Value) (bytes int64) {
	for i := range value.NumField() {
		switch field := value.Field(i); field.Kind() {
		case reflect.Struct:
			bytes += memoryOf(field)
		case reflect.Slice:
			bytes += int64(field.Type().Size()) + int64(field.Cap())*int64(field.Type().Elem().Size())
		default:
			bytes += int64(field.Type().Size())
		}
	}
	return bytes
}
