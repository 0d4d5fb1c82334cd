// Package settings takes a recorded setting, and gives the causes that it can change and whether it
// may be written. Both are lists kept by hand: an unlisted setting may bear on anything, and is never written.
package settings

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/recording"
)

// A Family is settings that act as one, with the causes that they can change.
type Family struct {
	Name     string
	prefixes []string
	// Causes is nil if they can change any.
	Causes []cause.Cause
}

var (
	CpuCauses    = measure.CausesOf(cause.GroupCPU)
	deviceCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Block, cause.Paging, cause.Wakeup}
)

// MachineFamily names the settings that differ only between machines.
const MachineFamily = "the machine"

var families = []Family{
	{"the kernel", []string{"kernel.", "cmdline"}, nil},
	{MachineFamily, []string{"model name", "cpu/online", "smt/", "memory_bytes"}, nil},
	{"the CPUs' speed", []string{"scaling_governor", "cpufreq/", "intel_pstate/"}, append([]cause.Cause{cause.Wakeup}, CpuCauses...)},
	{"the idle driver", []string{"cpuidle/"}, []cause.Cause{cause.Wakeup, cause.Read, cause.Write, cause.Sleep}},
	{"the clock source", []string{"current_clocksource"}, []cause.Cause{cause.Syscall, cause.User, cause.CPUOther}},
	{"swap", []string{"swap", "vm.swappiness", "memory.swap"}, measure.MemoryCauses},
	{"the dirty limits", []string{"vm.dirty_", "max_bytes", "max_ratio", "strict_limit"}, []cause.Cause{cause.DirtyLimit, cause.Write, cause.Sync}},
	{"huge pages", []string{"vm.nr_hugepages", "transparent_hugepage/", "huge_pages"}, []cause.Cause{cause.GetPages, cause.Reclaim, cause.Memory, cause.User, cause.CPUOther}},
	{"MGLRU", []string{"lru_gen/"}, append([]cause.Cause{cause.Reclaim}, measure.RereadCauses...)},
	{"the priority", []string{"nice", "sched_policy", "cpu.shares", "cpu.weight"}, []cause.Cause{cause.RunQueue}},
	{"the CPU affinity", []string{"cpus_allowed_list"}, []cause.Cause{cause.RunQueue, cause.Wakeup}},
	{"the timer slack", []string{"timerslack_ns"}, []cause.Cause{cause.Sleep}},
	{"the I/O priority", []string{"ioprio", "io.weight"}, measure.DiskCauses},
	{"the CPU quota", []string{"cpu.cfs_", "cpu.max"}, []cause.Cause{cause.Quota}},
	{"the memory limit", []string{"memory."}, append([]cause.Cause{cause.DirtyLimit}, measure.RereadCauses...)},
	{"the I/O limit", []string{"blkio.", "io.max"}, []cause.Cause{cause.IOLimit, cause.DirtyLimit}},
	{"readahead", []string{"read_ahead_kb"}, []cause.Cause{cause.Read, cause.GetPages, cause.Block, cause.Paging, cause.Wakeup, cause.FUSE, cause.Network}},
	{"the write cache", []string{"write_cache"}, []cause.Cause{cause.Write, cause.Sync}},
	{"writeback throttling", []string{"wbt_lat_usec"}, []cause.Cause{cause.Queue, cause.Write, cause.Read}},
	{"the file system", []string{"fstype", "mount_options"}, nil},
	{"the device", []string{"model", "driver", "rotational", "logical_block_size"}, deviceCauses},
}

// FamilyOf gives a setting that no family lists one of its own.
func FamilyOf(setting recording.Setting) Family {
	for _, f := range families {
		if slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(setting.Name, prefix) }) {
			return f
		}
	}
	if strings.HasPrefix(setting.Scope, "disk") {
		return Family{Name: setting.Name, Causes: deviceCauses}
	}
	return Family{Name: setting.Name}
}

// IsLimit reports whether a setting of a cgroup is off where it is absent.
func IsLimit(name string) bool {
	return !slices.Contains([]string{"cpu.shares", "cpu.weight", "io.weight", "cpu.cfs_period_us"}, name)
}

// alsoSaves gives the part of other causes' time that can go with the waits that a family's settings end.
var alsoSaves = map[string]map[cause.Cause]float64{
	// Larger requests come in larger folios, of which there are far fewer to allocate and map.
	"readahead": {cause.GetPages: 0.9, cause.Block: 1},
	// A writer that is held back also starts the writeback, and contends with it.
	"the dirty limits": {cause.FS: 0.6, cause.Block: 1, cause.Write: 1},
}

// AlsoSaves returns, by cause, the part of the time that can go with the waits that a setting of the family ends.
func (f Family) AlsoSaves() map[cause.Cause]float64 { return alsoSaves[f.Name] }
