package findings

import (
	"fmt"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

func frequentSyncs(s, faster *measure.Side) []Finding {
	d := s.MainDisk
	if d == nil || s.Share(cause.Sync) < threshold.Large {
		return nil
	}
	flushes := d.BackingFlushes()
	if flushes < threshold.FewRequests {
		return nil
	}
	perFlush := func(s *measure.Side) string {
		if d := s.MainDisk; d != nil && d.BackingFlushes() > 0 {
			return units.Size(min(s.Activity.DiskWritten, d.Writes.Bytes) / d.BackingFlushes())
		}
		return ""
	}
	if faster != nil && faster.MainDisk != nil && flushes/s.Work.Amount < 2*faster.MainDisk.BackingFlushes()/faster.Work.Amount {
		return nil
	}
	return []Finding{{
		ID: "frequent-syncs", Subject: d.Name, Causes: []cause.Cause{cause.Sync, cause.Write},
		Figures: []Figure{{"flushes", flushes / s.Wall, perSecond}},
		Text: fmt.Sprintf("%s is flushed %s times a second, once for each %s written%s.",
			d.Name, units.Number(flushes/s.Wall), perFlush(s), was(faster, perFlush)),
		Actions: syncLess(),
	}}
}

func syncLess() []action.Action {
	return inProgram("Sync less often, with more writes in each commit, or use a device that flushes faster.", "Durability: a crash loses what was written since the last sync.")
}
