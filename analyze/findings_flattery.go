package analyze

import (
	"fmt"

	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

const coldAdvice = "To measure the disk, evict the file first (dd if=FILE iflag=nocache count=0), or read with O_DIRECT."

// fromDisk returns the part of the bytes asked for that storage delivered.
func (s *side) fromDisk() float64 {
	asked := s.activity.read
	if s.work.Unit == recording.UnitBytes {
		asked = min(asked, s.work.Amount)
	}
	return min(1, quotient(s.activity.diskRead, asked))
}

func servedFromCache(s, _ *side) []clue {
	// Reads of pipes and of /dev/zero miss the disk too, so the stacks must show the page cache.
	inCache := s.secondsIn("", "filemap_read", "generic_file_buffered_read", "filemap_splice_read")
	if s.activity.read < sizeable || s.fromDisk() > noticeable || inCache < large*s.wall {
		return nil
	}
	return found("served-from-cache", fmt.Sprintf("The figure is the page cache's: only %s of the bytes read came from a disk.",
		units.Percent(s.fromDisk())), coldAdvice)
}

// cacheGap finds a comparison of a warm cache with a cold one.
func cacheGap(fast, slow *side, name string) []clue {
	if slow.activity.diskRead < leastBytes || slow.share(cause.Read) < noticeable {
		return nil
	}
	if fast.activity.read < slow.activity.diskRead/10 && fast.activity.diskRead < slow.activity.diskRead/10 &&
		len(fast.run.Command) > 0 && withoutPaths(subject(fast.run)) == withoutPaths(subject(slow.run)) && fast.share(cause.Read) < noticeable {
		// No counter shows cached reads of folders or of mapped files.
		return found("served-from-cache", fmt.Sprintf("The comparison is unfair to the disk: %s read %s from one, against %s on the other side.", name,
			units.Amount(fast.activity.diskRead, recording.UnitBytes), units.Amount(slow.activity.diskRead, recording.UnitBytes)),
			"Start both sides with the same caches: run each twice, or mount the file system afresh.")
	}
	if fast.activity.read < leastBytes || slow.fromDisk()-fast.fromDisk() < 0.5 {
		return nil
	}
	return found("served-from-cache", fmt.Sprintf("The comparison is unfair to the disk: %s of the bytes that %s read came from one, against %s on the other side.",
		units.Percent(fast.fromDisk()), name, units.Percent(slow.fromDisk())), coldAdvice)
}

// dirtyAtEnd returns how much of what the workload wrote can still have been in memory only.
func (s *side) dirtyAtEnd() float64 {
	return min(s.activity.diskWritten, s.sum(recording.DirtyBytes), s.sum(recording.DirtiedBytes)-s.sum(recording.CleanedBytes))
}

func unflushed(s, _ *side) []clue {
	dirty := s.dirtyAtEnd()
	if dirty < sizeable || dirty < s.activity.diskWritten/4 {
		return nil
	}
	return found("unflushed", fmt.Sprintf("The figure flatters: about %s of the %s written had not reached the disk at the end.",
		units.Amount(dirty, recording.UnitBytes), units.Amount(s.activity.diskWritten, recording.UnitBytes)),
		"To measure the disk, end with fsync (dd conv=fsync, fio --end_fsync=1).")
}

func writeCache(s, _ *side) []clue {
	d := s.mainDisk()
	if d == nil || !d.VolatileCache || s.tracedBeneath(d).flushes+d.flushes > 0 || s.share(cause.Write) < noticeable ||
		min(d.writes.bytes, s.activity.diskWritten) < sizeable {
		return nil
	}
	return found("write-cache", fmt.Sprintf("The figure may flatter: %s took %s into a volatile cache, and no flush reached it.",
		d.Name, units.Amount(d.writes.bytes, recording.UnitBytes)), "To measure durable writes, end with fsync, or open with O_DSYNC.")
}
