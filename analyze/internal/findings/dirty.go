package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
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
	if own := zfsThrottle(s); own != nil {
		return own
	}
	found := Finding{
		ID: "limit", Causes: []cause.Cause{cause.DirtyLimit}, Figures: []Figure{{"share", share, inRatio}},
		Text: fmt.Sprintf("It dirties pages faster than they are written back, and is held for %s of the time", units.Percent(share)),
	}
	setting, known := firstInUse(s, "max_bytes", "max", "max_ratio", "100")
	limit, whyNot := dirtyMemoryLimit(s)
	if !known && limit != nil {
		advice := "Raise the limit in " + limitPath(*limit)
		if !measure.WritesWith(s, recording.ModeDirect) && measure.SecondsIn(s, "", "iomap_dio_rw", "blkdev_direct_IO") == 0 {
			advice += ", or write with O_DIRECT"
		}
		found.Subject, found.Actions = limitPath(*limit), onLimit(*limit, advice+".")
		found.Text += ". Its share of dirty memory follows its cgroup's size: " + describeLimit(*limit) + "."
		return []Finding{found}
	}
	if !known {
		setting, known = firstInUse(s, "vm.dirty_bytes", "0", "vm.dirty_ratio", "0")
	}
	if known {
		found.Subject = cmp.Or(setting.Path, setting.Name)
		found.Text += fmt.Sprintf(": %s is %s", strings.TrimSpace(setting.Owner+" "+setting.Name), setting.Value)
		found.Actions = onSetting(s, setting.Name, "Raise "+found.Subject+". That absorbs a burst; a steady writer gets the disk's speed.")
	} else {
		found.Actions = toMeasure("Look at vm.dirty_ratio and the device's bdi/max_bytes.")
	}
	if found.Text += "."; whyNot != "" {
		found.Text += " Its memory limit does not set this threshold " + whyNot + "."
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
func dirtyMemoryLimit(s *measure.Side) (limit *recording.Limit, whyNot string) {
	if limit = tightestMemoryLimit(s, false); limit == nil {
		return nil, ""
	}
	fs, known := measure.Setting(s, "fstype")
	options, _ := measure.Setting(s, "mount_options")
	memory, _ := measure.Setting(s, "memory_bytes")
	switch all, err := strconv.ParseFloat(memory.Value, 64); {
	case limit.Name == "memory.limit_in_bytes":
		return nil, "under cgroup v1"
	case known && fs.Value != "overlay" && !slices.Contains(cgroupWriteback, fs.Value):
		return nil, "on " + fs.Value
	case slices.Contains(strings.Split(options.Value, ","), "data=journal"):
		return nil, "with data=journal"
	case err == nil && limit.Amount >= all:
		return nil, ""
	}
	return limit, ""
}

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
