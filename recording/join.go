package recording

import (
	"fmt"
	"slices"
	"time"
)

// longestSeam is the most by which two windows may miss each other without a note.
const longestSeam = 100 * time.Millisecond

// A Joiner makes one run of successive windows of a workload, which may come
// from different runs. The result starts at 0, and the time between windows is
// left out, with a note. Its zero value is ready for use.
type Joiner struct {
	builder *Builder
	// living holds the workload's threads that the last window left alive, and its outsiders.
	living  map[threadKey]ThreadID
	wallEnd time.Time
	missed  time.Duration
	// unbroken is when the latest row of windows that follow each other in one run began, in the joined run.
	unbroken time.Duration
}

type threadKey struct {
	pid, tid int
	outside  bool
	name     string // only where the ids do not tell threads apart
}

func keyOf(t *Thread) threadKey {
	key := threadKey{pid: t.PID, tid: t.TID, outside: t.Outside}
	if t.Outside || t.TID == 0 {
		key.name = t.Name
	}
	return key
}

// Add appends a copy of a window, as [Run.Window] returns it. Phases are not kept.
func (j *Joiner) Add(window *Run) {
	if len(window.Slices) == 0 {
		return
	}
	began := window.Started.Add(window.Start())
	if j.builder == nil {
		j.builder = NewBuilder(window.clone())
		j.builder.Run.Started, j.builder.Run.Phases = began, nil
	} else if seam := began.Sub(j.wallEnd); seam > longestSeam {
		j.missed += seam
	}
	if !began.Equal(j.wallEnd) {
		j.unbroken = j.builder.Run.End()
		j.cutOpenRequests()
	}
	j.wallEnd = window.Started.Add(window.End())
	run := j.builder.Run
	c := copierInto(j.builder, window)
	shift := run.End() - window.Start()
	j.addThreads(c, shift)
	for _, series := range window.Series {
		j.builder.Series(series.Name, series.Of)
	}
	for _, slice := range window.Slices {
		slice = c.renumber(c.slice(slice))
		if slice.Ticks.Step > 0 {
			// A wait must not reach back across a seam at which the ticks are another run's, or time is left out.
			earliest := int32((j.unbroken - shift - slice.Ticks.First) / TickUnit)
			for i, span := range slice.Spans {
				slice.Spans[i].From = min(max(span.From, earliest), span.To)
			}
			for i := range slice.RequestSpans {
				p := &slice.RequestSpans[i]
				p.From, p.Taken = min(max(p.From, earliest), p.To), min(max(p.Taken, earliest), p.To)
			}
			slice.Ticks.First += shift
		}
		slice.Start, slice.End = slice.Start+shift, slice.End+shift
		run.Slices = append(run.Slices, slice)
	}
	j.addContext(window.clone())
}

// cutOpenRequests marks the requests that are open at a seam, since no later slice reaches back over it.
func (j *Joiner) cutOpenRequests() {
	if before := j.builder.Run.Slices; len(before) > 0 {
		for i := range before[len(before)-1].RequestSpans {
			if p := &before[len(before)-1].RequestSpans[i]; p.Has(RequestOpen) {
				p.Flags |= RequestCut
			}
		}
	}
}

// addThreads carries on the threads that the last window left alive, and ends those that this one lacks.
func (j *Joiner) addThreads(c *copier, shift time.Duration) {
	run, seam := j.builder.Run, j.builder.Run.End()
	living := map[threadKey]ThreadID{}
	for old := 1; old < len(c.source.Threads); old++ {
		thread := c.source.Threads[old]
		key := keyOf(&thread)
		if thread.Start = max(thread.Start+shift, seam); thread.End != 0 {
			thread.End = max(thread.End+shift, thread.Start, 1)
		}
		id, known := j.living[key]
		if known {
			delete(j.living, key)
			thread.Start = run.Threads[id].Start
			run.Threads[id] = thread
		} else {
			id = j.builder.Thread(thread)
		}
		if c.threads[ThreadID(old)] = id; thread.End == 0 {
			living[key] = id
		}
	}
	for old, id := range c.threads {
		if old != 0 {
			run.Threads[id].Leader = c.threads[c.source.Threads[old].Leader]
		}
	}
	for key, id := range j.living {
		if !key.outside {
			run.Threads[id].End = seam
		}
	}
	j.living = living
}

// addContext keeps every limit and note, and the settings of the latest window that knew the workload's devices.
func (j *Joiner) addContext(info Info) {
	run := j.builder.Run
	if len(info.Devices) > 0 || len(run.Devices) == 0 {
		run.Devices, run.Settings = info.Devices, info.Settings
	}
	for _, limit := range info.Limits {
		run.Limits = append(slices.DeleteFunc(run.Limits, func(old Limit) bool { return old == limit }), limit)
	}
	run.Listens = run.Listens || info.Listens
	for _, outsider := range info.Outsiders {
		run.Outsiders = append(slices.DeleteFunc(run.Outsiders, func(old Outsider) bool { return old.PID == outsider.PID }), outsider)
	}
	for _, note := range info.Notes {
		j.builder.Note(note)
	}
}

// Run returns the joined run, or nil if no window had a slice. A later Add changes it.
func (j *Joiner) Run() *Run {
	if j.builder == nil {
		return nil
	}
	if j.missed > 0 {
		j.builder.Note(fmt.Sprintf("The recorder paused for %v in all, which is left out.", j.missed.Round(longestSeam)))
	}
	return j.builder.Run
}
