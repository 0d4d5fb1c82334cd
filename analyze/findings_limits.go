package analyze

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

func limitPath(limit recording.Limit) string { return path.Join(limit.Group, limit.Name) }

func describeLimit(limit recording.Limit) string {
	amount := ""
	switch limit.Resource {
	case recording.LimitCPU:
		amount = units.Number(limit.Amount) + " CPUs"
	case recording.LimitMemory:
		amount = units.Size(limit.Amount)
	case recording.LimitReadBytes, recording.LimitWriteBytes:
		amount = units.Rate(limit.Amount, recording.UnitBytes) + " on " + limit.Device
	case recording.LimitReadOps, recording.LimitWriteOps:
		amount = units.Rate(limit.Amount, "requests") + " on " + limit.Device
	}
	return fmt.Sprintf("%s is %s (%s) in %s", limit.Name, limit.Value, amount, limit.Group)
}

func cgroupLimits(s, _ *side) (clues []clue) {
	for _, limit := range ranked(s.held, limitPath) {
		share := s.held[limit] / s.wall
		if share < noticeable {
			continue
		}
		explains := cause.IOLimit
		if limit.Resource == recording.LimitCPU {
			explains = cause.Quota
		}
		clues = append(clues, found("limit",
			fmt.Sprintf("A cgroup limit holds it for %s of the time: %s.", units.Percent(share), describeLimit(limit)),
			"Raise or lift the limit in "+limitPath(limit), explains)...)
	}
	return clues
}

// setting returns the first setting of a name, which for a device is that of the one most used.
func (s *side) setting(name string) (setting recording.Setting, ok bool) {
	role := "disk"
	if d := s.mainDisk(); d != nil {
		role = d.Role
	}
	for _, scope := range []string{role, "files", ""} {
		at := slices.IndexFunc(s.run.Settings, func(s recording.Setting) bool { return s.Scope == scope && s.Name == name })
		if at >= 0 {
			return s.run.Settings[at], true
		}
	}
	return setting, false
}

func dirtyLimit(s, _ *side) []clue {
	share := s.share(cause.DirtyLimit)
	if share < noticeable {
		return nil
	}
	text := fmt.Sprintf("It dirties pages faster than they are written back, and is held for %s of the time", units.Percent(share))
	if limit := s.tightestMemoryLimit(false); limit != nil {
		return found("limit", text+". Its share of dirty memory follows its cgroup's size: "+describeLimit(*limit)+".",
			"Raise the limit in "+limitPath(*limit)+", or write with O_DIRECT.", cause.DirtyLimit)
	}
	for _, bound := range [][2]string{{"max_bytes", "max"}, {"max_ratio", "100"}, {"vm.dirty_bytes", "0"}, {"vm.dirty_ratio", "0"}} {
		if setting, ok := s.setting(bound[0]); ok && setting.Value != bound[1] {
			return found("limit", fmt.Sprintf("%s: %s is %s.", text, strings.TrimSpace(setting.Owner+" "+setting.Name), setting.Value),
				"Raise "+cmp.Or(setting.Path, setting.Name)+". That absorbs a burst; a steady writer gets the disk's speed.", cause.DirtyLimit)
		}
	}
	return found("limit", text+".", "Look at vm.dirty_ratio and the device's bdi/max_bytes.", cause.DirtyLimit)
}

// tightestMemoryLimit returns the smallest limit on memory, if wanted only of those that usage met.
func (s *side) tightestMemoryLimit(met bool) (tightest *recording.Limit) {
	for i, limit := range s.run.Limits {
		if limit.Resource == recording.LimitMemory && (!met || s.count(recording.GroupMemoryHits, limit.Group) > 0) &&
			(tightest == nil || limit.Amount < tightest.Amount) {
			tightest = &s.run.Limits[i]
		}
	}
	return tightest
}

// memoryCauses are what a shortage of memory costs, and rereadCauses what reading evicted pages again does.
var (
	memoryCauses = []cause.Cause{cause.Memory, cause.Reclaim, cause.Paging}
	rereadCauses = []cause.Cause{cause.Memory, cause.Reclaim, cause.Paging, cause.Read, cause.GetPages, cause.Block, cause.RunQueue, cause.CPUOther}
)

func memoryLimit(s, _ *side) []clue {
	limit := s.tightestMemoryLimit(true)
	if limit == nil || s.share(memoryCauses...) < noticeable && s.rereadBytes() == 0 {
		return nil
	}
	return found("limit", fmt.Sprintf("Its memory met a cgroup limit %s times: %s.",
		units.Number(s.count(recording.GroupMemoryHits, limit.Group)), describeLimit(*limit)),
		"Raise or lift the limit in "+limitPath(*limit), rereadCauses...)
}

// sizeable is the number of bytes from which an amount can matter.
const sizeable = 8 << 20

// rereadBytes returns how much the workload read again after it was evicted, or 0 if that is little.
func (s *side) rereadBytes() float64 {
	refaulted := s.sum(recording.RefaultBytes)
	limit := s.tightestMemoryLimit(true)
	if limit != nil {
		refaulted = max(refaulted, s.count(recording.GroupRefaultBytes, limit.Group))
	} else if s.sum(recording.Reclaimed) == 0 {
		return 0 // the pages were evicted before the run
	}
	if again := min(refaulted, s.activity.diskRead); again >= sizeable && again >= s.activity.diskRead/4 {
		return again
	}
	return 0
}

func cacheThrash(s, _ *side) []clue {
	again := s.rereadBytes()
	if again == 0 {
		return nil
	}
	return found("cache-thrash", fmt.Sprintf("Its data does not fit the page cache: %s of the %s read from disk had been cached and evicted.",
		units.Amount(again, recording.UnitBytes), units.Amount(s.activity.diskRead, recording.UnitBytes)),
		"Give it more memory, or go through the data in pieces that fit.", rereadCauses...)
}
