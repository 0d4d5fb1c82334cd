package findings

import (
	"slices"
	"strings"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
	"lull/recording"
)

// neverCold finds phases that were meant to read from a device and did not.
func neverCold(s *measure.Side) []Finding {
	var names []string
	var most float64
	for _, r := range s.Repeats {
		phases := r.Run.Phases
		if r.Phase != nil {
			phases = []recording.Phase{*r.Phase}
		}
		for _, phase := range phases {
			if share, told := phase.Facts[fact.Fetched]; told && share < fact.LeastFetched {
				names, most = tally.AppendNew(names, phase.Name), max(most, share)
			}
		}
	}
	if names == nil {
		return nil
	}
	advice := toMeasure("unmapped-file")
	if fs, _ := measure.Setting(s, "fstype"); fs.Value == "zfs" {
		advice = toMeasure("zfs-cache")
	}
	return []Finding{{
		ID: "served-from-cache", Figures: []Figure{{"from_disk", most, inRatio}},
		Says:    say("served-from-cache.phases", "phases", strings.Join(names, ", ")),
		Actions: advice,
	}}
}

// cachedBeneath finds reads that passed the page cache, and were answered by another above the disk.
func cachedBeneath(s *measure.Side) []Finding {
	// ZFS reads in threads of its own, so only the whole machine's disks tell.
	fetched, measured := s.Total(recording.DiskReadBytes)
	inZFS := measure.SecondsIn(s, "", "zfs_read") >= threshold.Large*s.Wall
	if inZFS && measured && s.Activity.Read >= threshold.Sizeable && fetched < fact.LeastFetched*s.Activity.Read && neverCold(s) == nil {
		return []Finding{{
			ID: "served-from-cache", Figures: []Figure{{"from_disk", fetched / s.Activity.Read, inRatio}},
			Says:    say("served-from-cache.zfs"),
			Actions: toMeasure("zfs-cache"),
		}}
	}
	d := s.MainDisk
	direct, _ := measure.Setting(s, "dio")
	if d == nil || direct.Value != "0" || len(d.Beneath) == 0 || min(d.Reads.Bytes, s.Activity.DiskRead) < threshold.Sizeable ||
		slices.ContainsFunc(d.Beneath, func(lower *measure.Disk) bool { return lower.Reads.Bytes >= fact.LeastFetched*d.Reads.Bytes }) {
		return nil
	}
	return []Finding{{
		ID: "served-from-cache", Subject: d.Name, Figures: []Figure{{"read", d.Reads.Bytes, inBytes}},
		Says:    say("served-from-cache.loop"),
		Actions: toMeasure("direct-loop"),
	}}
}
