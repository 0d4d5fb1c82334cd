//go:build linux

// Package counters turns the machine-wide counters of /proc into series.
package counters

import (
	"slices"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const (
	// A file that takes longer than slowRead is next read after restFactor times as long.
	slowRead    = time.Millisecond
	restFactor  = 250
	longestRest = 10 * time.Second
)

// A parser adds to a slice the growth since the text that it saw last.
type parser interface {
	parse(text []byte, slice *recording.Slice)
}

type source struct {
	parser
	file *kfile.File
	// mayRest is set for files that grow with the machine and hold no gauge.
	mayRest bool
	// costs are the latest reading times. The least is used, as a preemption inflates any one.
	costs [3]time.Duration
	due   time.Duration
}

// A Set reads all the counters of one machine.
type Set struct {
	builder *recording.Builder
	sources []*source
	now     func() time.Time
}

// Open takes the first readings from the proc file system at the given folder.
func Open(builder *recording.Builder, proc string) *Set {
	s := &Set{builder: builder, now: time.Now}
	times := &cpuTimes{builder: builder, cpus: map[uint64]*cpu{}}
	if !s.add(proc+"/stat", times, true) {
		builder.Note("/proc/stat cannot be read, so the CPUs' idle and steal times are unknown.")
	}
	if !s.add(proc+"/interrupts", newInterrupts(builder, recording.Interrupts, len(times.cpus)), true) {
		builder.Note("/proc/interrupts cannot be read, so interrupts were not counted.")
	}
	s.add(proc+"/softirqs", newInterrupts(builder, recording.SoftInterrupts, len(times.cpus)), true)
	if !s.add(proc+"/diskstats", &disks{builder: builder, byName: map[string]*disk{}}, true) {
		builder.Note("/proc/diskstats cannot be read, so the disks' own counts are unknown.")
	}
	if !s.add(proc+"/vmstat", &memory{builder: builder}, false) {
		builder.Note("/proc/vmstat cannot be read, so paging and dirty pages are unknown.")
	}
	for _, resource := range []string{"cpu", "io", "memory"} {
		s.add(proc+"/pressure/"+resource, &pressure{builder: builder, resource: resource}, false)
	}
	return s
}

// add treats an empty file as missing, since that is how containers mask one.
func (s *Set) add(path string, p parser, mayRest bool) bool {
	file := kfile.Open(path)
	text, err := file.Read()
	if err != nil || len(text) == 0 {
		file.Close()
		return false
	}
	p.parse(text, &recording.Slice{})
	s.sources = append(s.sources, &source{parser: p, file: file, mayRest: mayRest})
	return true
}

// Cut adds the growth since the last readings. A slow file is left for a later
// slice, which then gets all its growth, unless everything is asked for.
func (s *Set) Cut(slice *recording.Slice, everything bool) {
	for _, src := range s.sources {
		if slice.End < src.due && !everything {
			s.builder.Note("Some of this machine's counters are slow to read, so they were read less often than slices were cut.")
			continue
		}
		began := s.now()
		if text, err := src.file.Read(); err == nil {
			src.parse(text, slice)
		}
		src.costs = [...]time.Duration{src.costs[1], src.costs[2], s.now().Sub(began)}
		src.due = 0
		if cost := slices.Min(src.costs[:]); src.mayRest && cost > slowRead {
			src.due = slice.End + min(cost*restFactor, longestRest)
		}
	}
}

// Close closes the files.
func (s *Set) Close() {
	for _, src := range s.sources {
		src.file.Close()
	}
	s.sources = nil
}
