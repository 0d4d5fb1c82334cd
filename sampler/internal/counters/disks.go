//go:build linux

package counters

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const (
	sectorBytes = 512 // in statistics, whatever the device's own size
	millisecond = uint64(time.Millisecond)
)

// diskColumns count from the first number after a device's name.
var diskColumns = [...]struct {
	index int
	name  string
	unit  uint64
}{
	{0, recording.DiskReads, 1},
	{2, recording.DiskReadBytes, sectorBytes},
	{3, recording.DiskReadTime, millisecond},
	{4, recording.DiskWrites, 1},
	{6, recording.DiskWriteBytes, sectorBytes},
	{7, recording.DiskWriteTime, millisecond},
	{9, recording.DiskTicks, millisecond},
	{15, recording.DiskFlushes, 1},
}

// disks parses /proc/diskstats.
type disks struct {
	builder *recording.Builder
	byName  map[string]*disk
	reading int
}

type disk struct {
	name    string
	columns [len(diskColumns)]kfile.Counter
	seen    int
}

func (d *disks) parse(text []byte, slice *recording.Slice) {
	d.reading++
	var whole []byte
	for len(text) > 0 {
		var line []byte
		line, text = kfile.Line(text)
		_, line = kfile.Word(line)
		_, line = kfile.Word(line)
		name, line := kfile.Word(line)
		if isPartition(name, whole) {
			continue
		}
		whole = name
		var fields [16]uint64
		if n := kfile.Numbers(line, fields[:]); n >= 11 {
			d.count(name, fields[:n], slice)
		}
	}
	maps.DeleteFunc(d.byName, func(_ string, one *disk) bool { return one.seen < d.reading-1 })
}

func (d *disks) count(name []byte, fields []uint64, slice *recording.Slice) {
	one := d.byName[string(name)]
	isNew := one == nil
	if isNew {
		// A device that has never counted anything is unused, or keeps no statistics.
		if slices.Max(fields) == 0 {
			return
		}
		one = &disk{name: string(name)}
		d.byName[one.name] = one
	}
	one.seen = d.reading
	for i, column := range diskColumns {
		if column.index >= len(fields) {
			break
		}
		if isNew && d.reading > 1 { // all that it has counted is since the last reading
			one.columns[i].Begin(d.builder, column.name, one.name, 0)
		}
		one.columns[i].Observe(d.builder, slice, column.name, one.name, fields[column.index], column.unit)
	}
}

// isPartition applies the kernel's rule for naming partitions, which it lists
// right after their disk: sda has sda1, and nvme0n1 has nvme0n1p1 but not nvme0n11.
func isPartition(name, disk []byte) bool {
	suffix, ok := bytes.CutPrefix(name, disk)
	if !ok || len(disk) == 0 {
		return false
	}
	if last := disk[len(disk)-1]; '0' <= last && last <= '9' {
		if suffix, ok = bytes.CutPrefix(suffix, []byte("p")); !ok {
			return false
		}
	}
	_, _, ok = kfile.Number(suffix)
	return ok
}
