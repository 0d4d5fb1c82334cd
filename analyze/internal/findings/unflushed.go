package findings

import (
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
	"lull/recording"
)

// dirtyAtEnd returns how much of what the workload wrote can still have been in memory only.
func dirtyAtEnd(s *measure.Side) float64 {
	return min(s.Activity.DiskWritten, s.Sum(recording.DirtyBytes), s.Sum(recording.DirtiedBytes)-s.Sum(recording.CleanedBytes))
}

func unflushed(s *measure.Side) []Finding {
	dirty := dirtyAtEnd(s)
	// Only a test of writing is flattered by the cache. To a build or a server, it is the purpose.
	if serves(s) || s.Work.Unit != recording.UnitBytes || s.Share(cause.User) > 0.5 || dirty < threshold.Sizeable || dirty < s.Activity.DiskWritten/4 {
		return nil
	}
	return []Finding{{
		ID:      "unflushed",
		Figures: []Figure{{"dirty", dirty, inBytes}, {"written", s.Activity.DiskWritten, inBytes}},
		Text: fmt.Sprintf("The throughput is overstated: about %s of the %s written had not reached the disk at the end.",
			units.Amount(dirty, recording.UnitBytes), units.Amount(s.Activity.DiskWritten, recording.UnitBytes)),
		Actions: toMeasure("To measure the disk, end with fsync (dd conv=fsync, fio --end_fsync=1)."),
	}}
}

func writeCache(s *measure.Side) []Finding {
	d := s.MainDisk
	if d == nil || measure.WritesWith(s, recording.ModeSync) || !d.VolatileCache || d.BackingFlushes()+d.Flushes > 0 || s.Share(cause.Write) < threshold.Noticeable ||
		min(d.Writes.Bytes, s.Activity.DiskWritten) < threshold.Sizeable {
		return nil
	}
	return []Finding{{
		ID: "write-cache", Subject: d.Name,
		Figures: []Figure{{"written", d.Writes.Bytes, inBytes}},
		Text: fmt.Sprintf("The throughput may be overstated: %s took %s into a volatile cache, and no flush reached it.",
			d.Name, units.Amount(d.Writes.Bytes, recording.UnitBytes)),
		Actions: toMeasure("To measure durable writes, end with fsync, or open with O_DSYNC."),
	}}
}
