package findings

import (
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/internal/text/units"
)

// zfsThrottle is the finding for a dirty limit that is mostly ZFS's own, which no setting of the page cache or a cgroup moves.
func zfsThrottle(s *measure.Side) []Finding {
	if measure.SecondsIn(s, cause.DirtyLimit, "dmu_tx_wait", "dmu_tx_delay") <= measure.SecondsIn(s, cause.DirtyLimit, "balance_dirty_pages") {
		return nil
	}
	share := s.Share(cause.DirtyLimit)
	return []Finding{{
		ID: "limit", Causes: []cause.Cause{cause.DirtyLimit},
		Figures: []Figure{{"share", share, inRatio}},
		Text:    fmt.Sprintf("It writes faster than the pool takes the data, and ZFS's write throttle holds it for %s of the time.", units.Percent(share)),
		Actions: toMeasure("Look at the pool's disks with zpool iostat. A larger zfs_dirty_data_max absorbs only a burst."),
	}}
}
