package findings

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// dirtyAtEnd returns how much of what the workload wrote can still have been in memory only.
func dirtyAtEnd(s *measure.Side) float64 {
	return min(s.Activity.DiskWritten, s.Sum(recording.DirtyBytes), s.Sum(recording.DirtiedBytes)-s.Sum(recording.CleanedBytes))
}

func unflushed(s *measure.Side) []Finding {
	dirty := dirtyAtEnd(s)
	// Only a test of writing is flattered by the cache. To a build or a server, it is the purpose.
	const sector = 512 // bytes; nobody tests a disk with smaller writes
	testsWriting := !serves(s) && s.Work.Unit == recording.UnitBytes && s.Share(cause.User) <= 0.5 && s.Activity.Written >= sector*s.Activity.WriteCalls
	if !testsWriting || dirty < threshold.Sizeable || dirty < s.Activity.DiskWritten/4 {
		return nil
	}
	return []Finding{{
		ID:      "unflushed",
		Figures: []Figure{{"dirty", dirty, inBytes}, {"written", s.Activity.DiskWritten, inBytes}},
		Actions: toMeasure("end-with-sync"),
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
		Actions: toMeasure("durable-writes"),
	}}
}
