package findings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// cgroupWriteback lists the file systems that keep dirty pages by cgroup (SB_I_CGROUPWB).
var cgroupWriteback = []string{"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs"}

// dirtyLimit names what sets the threshold at which writers are held: a bound on the device,
// or else the cgroup's size where that counts, or else the machine's setting.
func dirtyLimit(s, _ *measure.Side) []Finding {
	share := s.Share(cause.DirtyLimit)
	if share < threshold.Noticeable {
		return nil
	}
	found := Finding{ID: "limit", Causes: []cause.Cause{cause.DirtyLimit}, Figures: []Figure{{"share", share, inRatio}}}
	setting, known := firstInUse(s, "max_bytes", "max", "max_ratio", "100")
	limit, whyNot := dirtyMemoryLimit(s)
	if !known && limit == nil {
		setting, known = firstInUse(s, "vm.dirty_bytes", "0", "vm.dirty_ratio", "0")
	}
	switch {
	case measure.SecondsIn(s, cause.DirtyLimit, "dmu_tx_wait", "dmu_tx_delay") > measure.SecondsIn(s, cause.DirtyLimit, "balance_dirty_pages"):
		// No setting of the page cache or a cgroup moves ZFS's own throttle.
		found.Says, found.Actions = say("limit.zfs"), toMeasure("zfs-pool")
	case known:
		found.Subject, found.Actions = cmp.Or(setting.Path, setting.Name), onSetting(s, setting.Name, "more-dirty")
		found.Says = say("limit.dirty-setting", "setting", strings.TrimSpace(setting.Owner+" "+setting.Name), "value", setting.Value, "why_not", whyNot)
	case limit != nil:
		found.Says, found.Subject, found.Actions = say("limit.dirty-cgroup", "limit", *limit), limitPath(*limit), onLimit(*limit, "raise-limit")
		if !measure.WritesWith(s, recording.ModeDirect) && measure.SecondsIn(s, "", "iomap_dio_rw", "blkdev_direct_IO") == 0 {
			found.Actions = onLimit(*limit, "raise-limit-or-direct")
		}
	default:
		found.Says, found.Actions = say("limit.dirty", "why_not", whyNot), toMeasure("see-dirty-limits")
	}
	return []Finding{found}
}

// firstInUse takes pairs of a setting's name and the value that turns it off.
func firstInUse(s *measure.Side, pairs ...string) (recording.Setting, bool) {
	for pair := range slices.Chunk(pairs, 2) {
		if setting, known := measure.Setting(s, pair[0]); known && setting.Value != pair[1] {
			return setting, true
		}
	}
	return recording.Setting{}, false
}

// dirtyMemoryLimit returns the memory limit that sets the dirty threshold, or else why the one that there is does not.
func dirtyMemoryLimit(s *measure.Side) (limit *recording.Limit, whyNot Phrase) {
	if limit = tightestMemoryLimit(s, false); limit == nil {
		return nil, Phrase{}
	}
	fs, known := measure.Setting(s, "fstype")
	options, _ := measure.Setting(s, "mount_options")
	memory, _ := measure.Setting(s, "memory_bytes")
	switch all, err := strconv.ParseFloat(memory.Value, 64); {
	case limit.Name == "memory.limit_in_bytes":
		return nil, say("limit.not-in-v1")
	case known && fs.Value != "overlay" && !slices.Contains(cgroupWriteback, fs.Value):
		return nil, say("limit.not-on", "type", fs.Value)
	case slices.Contains(strings.Split(options.Value, ","), "data=journal"):
		return nil, say("limit.not-journalled")
	case err == nil && limit.Amount >= all:
		return nil, Phrase{}
	}
	return limit, Phrase{}
}
