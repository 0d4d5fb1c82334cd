package checks

import (
	"lull/analyze/cause"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// diskBound returns a verdict if the disk plays no part, or if there are not two disks to compare.
func (e evidence) diskBound() (before, after *measure.Disk, verdict string, figures findings.Phrase) {
	// A slow device also shows as slow writeback, and as waits that cannot be placed.
	share := e.weight(diskBoundCauses...)
	unsure := e.weight(cause.Unknown, cause.Lock, cause.FUSE, cause.Block)
	if d := e.s.MainDisk; d != nil && d.Transfers().Count >= threshold.FewRequests && share >= threshold.Noticeable/2 {
		unsure += e.weight(cause.RunQueue, cause.Wakeup) // each request ends in a wait for a CPU
	}
	if share < threshold.Noticeable && unsure < threshold.Noticeable {
		return nil, nil, RuledOut, say("check.disk-waits", "part", e.part(share))
	}
	main := e.s.MainDisk
	if before, after = measure.ComparableDisk(e.other, main), measure.ComparableDisk(e.s, main); e.other == nil {
		return nil, nil, Unknown, say("check.one-run")
	} else if before == nil || after == nil {
		return nil, nil, Unknown, say("check.few-requests")
	}
	return before, after, "", findings.Phrase{}
}

func deviceSlower(e evidence) (verdict string, figures findings.Phrase) {
	before, after, verdict, figures := e.diskBound()
	if verdict != "" {
		return verdict, figures
	}
	kind, old, now := "read", before.Reads, after.Reads
	if after.Writes.Seconds > after.Reads.Seconds {
		kind, old, now = "write", before.Writes, after.Writes
	}
	figures = say("device-slower", "op", kind, "before", old.MeanLatency(), "after", now.MeanLatency())
	lighter := now.MeanBytes()*threshold.ClearlyMore < old.MeanBytes() || after.Depth()*threshold.ClearlyMore < before.Depth()
	heavier := now.MeanBytes() > old.MeanBytes()*threshold.ClearlyMore || after.Depth() > before.Depth()*threshold.ClearlyMore
	slower := now.MeanLatency() > old.MeanLatency()*threshold.Same
	switch {
	case old.Count == 0:
		return Unknown, say("device-slower.none", "op", kind)
	case !slower && !lighter:
		return RuledOut, figures
	case !slower || heavier:
		return Unknown, say("device-slower.unlike", "times", figures)
	case now.MeanLatency() < old.MeanLatency()*threshold.ClearlyMore && (lighter || now.MeanLatency() < old.MeanLatency()*threshold.Drift):
		return Unknown, figures // one run's disk differs from the next by so much
	}
	extra := (now.MeanLatency() - old.MeanLatency()) * now.Count / after.Depth()
	return byWeight(e.shareOfSeconds(extra)), figures
}

func moreRequests(e evidence) (verdict string, figures findings.Phrase) {
	before, after, verdict, figures := e.diskBound()
	if verdict != "" {
		return verdict, figures
	}
	// The slower side's count is scaled to the faster side's work.
	old := before.Transfers().Count + before.Flushes
	now := (after.Transfers().Count + after.Flushes) * e.other.Work.Amount / e.s.Work.Amount
	figures = say("more-requests", "before", old, "after", now)
	// A neighbour on a lower disk adds nothing to these counts.
	shared := len(findings.DiskNeighbours(e.s, nil)) > 0 && (!after.Traced || measure.OthersWrote(e.s, after) || measure.Strangers(e.s, after).Count > 0)
	unseen := measure.Unseen(e.s, after, recording.OpRead, recording.OpWrite).Bytes
	shared = shared || unseen > threshold.Sizeable+e.s.Activity.DiskRead+e.s.Activity.DiskWritten
	// Writes in the background go on while the work stalls, and so grow for each unit of it though nothing waits for them.
	matters := max(e.weight(diskBoundCauses...), e.shareOfSeconds(after.Transfers().Seconds)) >= threshold.Noticeable
	switch {
	case now <= old*threshold.Same:
		return RuledOut, figures
	case now < old*threshold.ClearlyMore || shared || !matters:
		return Unknown, figures
	}
	return Confirmed, figures
}

func paging(e evidence) (verdict string, figures findings.Phrase) {
	share := e.weight(cause.Paging)
	swapped, measured := e.s.Total(recording.SwapIns)
	switch {
	case byWeight(share) == Confirmed:
		return Confirmed, say("paging", "part", e.part(share), "faults", e.s.Activity.MajorFaults)
	case e.s.Activity.MajorFaults == 0:
		return RuledOut, say("paging.none")
	case !measured, swapped > 0 && e.weight(measure.MemoryCauses...) >= threshold.Noticeable, e.weight(cause.Unknown) >= threshold.Noticeable,
		!e.s.Can.CodeFaults && e.weight(cause.Read) >= threshold.Noticeable:
		return Unknown, say("paging.either", "faults", e.s.Activity.MajorFaults)
	}
	return byWeight(share), e.part(share)
}
