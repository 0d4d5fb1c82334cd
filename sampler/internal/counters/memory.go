//go:build linux

package counters

import (
	"bytes"
	"os"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

// The sums that are taken from /proc/vmstat.
const (
	faults = iota
	majorFaults
	swapIns
	swapOuts
	reclaimed
	reclaimedGlobally
	directStalls
	refaults
	dirtied
	cleaned
	dirty
	vmSums
)

var pageBytes = uint64(os.Getpagesize())

var memorySeries = [...]struct {
	sum  int
	name string
	unit uint64
}{
	{faults, recording.Faults, 1},
	{majorFaults, recording.MajorFaults, 1},
	{swapIns, recording.SwapIns, 1},
	{swapOuts, recording.SwapOuts, 1},
	{reclaimed, recording.Reclaimed, 1},
	{directStalls, recording.DirectStalls, 1},
	{refaults, recording.Refaults, 1},
	{refaults, recording.RefaultBytes, pageBytes},
	{dirtied, recording.DirtiedBytes, pageBytes},
	{cleaned, recording.CleanedBytes, pageBytes},
}

// memory parses /proc/vmstat.
type memory struct {
	builder  *recording.Builder
	counters [len(memorySeries)]kfile.Counter
}

func (m *memory) parse(text []byte, slice *recording.Slice) {
	var sums [vmSums]uint64
	var found [vmSums]bool
	for len(text) > 0 {
		var line []byte
		line, text = kfile.Line(text)
		key, rest, _ := bytes.Cut(line, []byte(" "))
		if sum, wanted := vmSum(key); wanted {
			if value, _, ok := kfile.Number(rest); ok {
				sums[sum] += value
				found[sum] = true
			}
		}
	}
	// The counts by kind of page (5.8) include reclaim at a cgroup's limit. The older ones do not.
	if !found[reclaimed] {
		sums[reclaimed], found[reclaimed] = sums[reclaimedGlobally], found[reclaimedGlobally]
	}
	for i, series := range memorySeries {
		if found[series.sum] {
			m.counters[i].Observe(m.builder, slice, series.name, "", sums[series.sum], series.unit)
		}
	}
	if found[dirty] {
		m.builder.Count(slice, recording.DirtyBytes, "", sums[dirty]*pageBytes)
	}
}

func vmSum(key []byte) (int, bool) {
	switch string(key) {
	case "pgfault":
		return faults, true
	case "pgmajfault":
		return majorFaults, true
	case "pswpin":
		return swapIns, true
	case "pswpout":
		return swapOuts, true
	case "pgsteal_anon", "pgsteal_file":
		return reclaimed, true
	case "workingset_refault_file", "workingset_refault":
		return refaults, true
	case "nr_dirtied":
		return dirtied, true
	case "nr_written":
		return cleaned, true
	case "nr_dirty", "nr_writeback":
		return dirty, true
	}
	if bytes.HasPrefix(key, []byte("allocstall")) {
		return directStalls, true
	}
	return reclaimedGlobally, bytes.HasPrefix(key, []byte("pgsteal_"))
}
