package findings

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
)

func frequentSyncs(s, faster *measure.Side) []Finding {
	d := s.MainDisk
	if d == nil || s.Share(cause.Sync) < threshold.Large {
		return nil
	}
	flushes := d.BackingFlushes()
	// Behind another program's requests, each sync is slow however few there are.
	behind := faster == nil && slices.ContainsFunc(DiskNeighbours(s, nil), func(f Finding) bool { return f.Rival != nil })
	if flushes < threshold.FewRequests || behind {
		return nil
	}
	perFlush := func(s *measure.Side) float64 {
		return min(s.Activity.DiskWritten, s.MainDisk.Writes.Bytes) / s.MainDisk.BackingFlushes()
	}
	var was Phrase
	if faster != nil && faster.MainDisk != nil && faster.MainDisk.BackingFlushes() > 0 {
		if flushes/s.Work.Amount < 2*faster.MainDisk.BackingFlushes()/faster.Work.Amount {
			return nil
		}
		was = say("frequent-syncs.was", "before", perFlush(faster))
	}
	return []Finding{{
		ID: "frequent-syncs", Subject: d.Name, Causes: []cause.Cause{cause.Sync, cause.Write},
		Figures: []Figure{{"flushes", flushes / s.Wall, perSecond}},
		Says:    say("frequent-syncs", "each", perFlush(s), "was", was),
		Actions: inProgram("sync-less"),
	}}
}
