//go:build linux

package cgroups

import (
	"bytes"
	"os"
	"slices"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

// A meter is an open file of counters.
type meter struct {
	name    string
	file    *kfile.File
	tallies []*tally
}

// A tally is one series in a meter.
type tally struct {
	series, of string
	unit       uint64
	read       reader
	counter    kfile.Counter
}

// A reader finds a counter in the text of a file.
type reader func(text []byte) (uint64, bool)

// startMeters begins to count what shows whether a limit bites. Growth counts from now.
func (g *group) startMeters(builder *recording.Builder, l limit, v2 bool) {
	start := func(file, series, of string, unit uint64, read reader) bool {
		return g.startTally(builder, file, &tally{series: series, of: of, unit: unit, read: read})
	}
	page := uint64(os.Getpagesize())
	switch disk := g.folder + "@" + l.Device; {
	case l.Resource == recording.LimitCPU && v2:
		start("cpu.stat", recording.GroupThrottledTime, g.folder, 1000, sumOf("throttled_usec"))
	case l.Resource == recording.LimitCPU:
		start("cpu.stat", recording.GroupThrottledTime, g.folder, 1, sumOf("throttled_time"))
	case l.Resource == recording.LimitMemory && v2:
		// The local events leave out the times that a descendant met a limit of its own.
		if !start("memory.events.local", recording.GroupMemoryHits, g.folder, 1, sumOf("high", "max")) {
			start("memory.events", recording.GroupMemoryHits, g.folder, 1, sumOf("high", "max"))
		}
		start("memory.stat", recording.GroupRefaultBytes, g.folder, page, sumOf("workingset_refault_file", "workingset_refault"))
	case l.Resource == recording.LimitMemory:
		start("memory.failcnt", recording.GroupMemoryHits, g.folder, 1, onlyNumber)
		start("memory.stat", recording.GroupRefaultBytes, g.folder, page, sumOf("total_workingset_refault_file"))
	case v2:
		start("io.stat", recording.GroupReadBytes, disk, 1, ofDevice(l.number, "rbytes="))
		start("io.stat", recording.GroupWriteBytes, disk, 1, ofDevice(l.number, "wbytes="))
		start("io.stat", recording.GroupReads, disk, 1, ofDevice(l.number, "rios="))
		start("io.stat", recording.GroupWrites, disk, 1, ofDevice(l.number, "wios="))
	default:
		// These count a request when it is submitted, before the throttle holds it.
		start("blkio.throttle.io_service_bytes", recording.GroupReadBytes, disk, 1, ofDevice(l.number, "Read "))
		start("blkio.throttle.io_service_bytes", recording.GroupWriteBytes, disk, 1, ofDevice(l.number, "Write "))
		start("blkio.throttle.io_serviced", recording.GroupReads, disk, 1, ofDevice(l.number, "Read "))
		start("blkio.throttle.io_serviced", recording.GroupWrites, disk, 1, ofDevice(l.number, "Write "))
	}
}

// startTally reports whether the file is there.
func (g *group) startTally(builder *recording.Builder, file string, t *tally) bool {
	at := slices.IndexFunc(g.meters, func(m *meter) bool { return m.name == file })
	if at < 0 {
		opened := kfile.Open(g.folder + "/" + file)
		if opened == nil {
			return false
		}
		at, g.meters = len(g.meters), append(g.meters, &meter{name: file, file: opened})
	}
	m := g.meters[at]
	if slices.ContainsFunc(m.tallies, func(old *tally) bool { return old.series == t.series && old.of == t.of }) {
		return true
	}
	if text, err := m.file.Read(); err == nil {
		if value, ok := t.read(text); ok {
			t.counter.Begin(builder, t.series, t.of, value)
			m.tallies = append(m.tallies, t)
		}
	}
	return true
}

// count adds the growth of the counters to a slice. It drops the files of a
// removed group, so that those of a new one with the same name can be opened.
func (g *group) count(slice *recording.Slice) {
	g.meters = slices.DeleteFunc(g.meters, func(m *meter) bool {
		text, err := m.file.Read()
		if err != nil {
			m.file.Close()
			return true
		}
		for _, t := range m.tallies {
			if value, ok := t.read(text); ok {
				t.counter.Advance(slice, value, t.unit)
			}
		}
		return false
	})
}

func (g *group) close() {
	for _, m := range g.meters {
		m.file.Close()
	}
	g.meters = nil
}

func onlyNumber(text []byte) (uint64, bool) {
	value, _, ok := kfile.Number(text)
	return value, ok
}

// sumOf adds those of the keys that a file has.
func sumOf(keys ...string) reader {
	return func(text []byte) (sum uint64, found bool) {
		for _, key := range keys {
			if value, ok := kfile.Field(text, key); ok {
				sum, found = sum+value, true
			}
		}
		return sum, found
	}
}

// ofDevice finds the number after a label on a device's lines. A device has no line until its first request.
func ofDevice(number, label string) reader {
	marker := []byte(" " + label)
	return func(text []byte) (uint64, bool) {
		for len(text) > 0 {
			var line []byte
			line, text = kfile.Line(text)
			device, rest := kfile.Word(line)
			if _, after, found := bytes.Cut(rest, marker); found && string(device) == number {
				return onlyNumber(after)
			}
		}
		return 0, true
	}
}
