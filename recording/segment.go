package recording

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A Segmenter copies the slices of a run without end into short runs, each of which stands alone: it has only the
// entries of the tables that it uses, and begins with the waits that were open. Times stay as they are. Its zero value is ready for use.
type Segmenter struct {
	copier *copier
	open   openWaits
	// series is how many of the source's have been seen.
	series int
}

// Begin starts a segment of a source, and returns its builder. The source's slices are ignored.
func (s *Segmenter) Begin(source *Run) *Builder {
	if s.copier == nil || s.copier.source != source {
		s.open = openWaits{}
	}
	s.copier, s.series = copierInto(NewBuilder(source.clone()), source), 0
	return s.copier.builder
}

// Add appends a copy of the source's next slice to the segment, and returns that copy. Short-lived threads are folded as by [Run.Thin].
func (s *Segmenter) Add(slice Slice) *Slice {
	c, own := s.copier, slice
	run := c.builder.Run
	if len(run.Slices) == 0 {
		earlier := Slice{Times: slices.Collect(maps.Values(s.open))}
		own.Times = (&Run{Threads: c.source.Threads, Slices: []Slice{earlier, slice}}).timesWithOpenWaits(1)
	}
	s.open.pass(&slice)
	for _, series := range c.source.Series[s.series:] {
		// A series of zeros says that it was measured, but cgroups come and go without end.
		if !strings.HasPrefix(series.Name, "cgroup.") {
			c.builder.Series(series.Name, series.Of)
		}
	}
	run.Slices = append(run.Slices, c.folded(own))
	s.updateThreads(slice.Start)
	s.series = len(c.source.Series)
	return &run.Slices[len(run.Slices)-1]
}

// updateThreads follows the names and ends of threads. It forgets those that ended before an instant, whose IDs the source may reuse.
func (s *Segmenter) updateThreads(before time.Duration) {
	source, copies := s.copier.source.Threads, s.copier.builder.Run.Threads
	leading := map[ThreadID]bool{}
	for old, id := range s.copier.threads {
		thread := source[old]
		if thread.End != 0 {
			delete(s.open, old)
		} else if source[thread.Leader].End != 0 {
			leading[thread.Leader] = true
		}
		if thread.Leader = copies[id].Leader; copies[id].End == 0 {
			copies[id] = thread
		}
	}
	maps.DeleteFunc(s.copier.threads, func(old, _ ThreadID) bool { return source[old].End != 0 && source[old].End <= before && !leading[old] })
}
