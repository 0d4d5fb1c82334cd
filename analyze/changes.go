package analyze

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lull/analyze/cause"
	"lull/internal/text/shell"
	"lull/recording"
)

// A family is settings that act as one, with the causes that they can change.
type family struct {
	name     string
	prefixes []string
	// causes is nil if they can change any.
	causes []cause.Cause
}

var (
	cpuCauses    = causesOf(cause.GroupCPU)
	deviceCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Block, cause.Paging, cause.Wakeup}
)

const machineFamily = "the machine"

var families = []family{
	{"the kernel", []string{"kernel.", "cmdline"}, nil},
	{machineFamily, []string{"model name", "cpu/online", "smt/", "memory_bytes"}, nil},
	{"the CPUs' speed", []string{"scaling_governor", "cpufreq/", "intel_pstate/"}, append([]cause.Cause{cause.Wakeup}, cpuCauses...)},
	{"the idle driver", []string{"cpuidle/"}, []cause.Cause{cause.Wakeup, cause.Read, cause.Write, cause.Sleep}},
	{"the clock source", []string{"current_clocksource"}, []cause.Cause{cause.Syscall, cause.User, cause.CPUOther}},
	{"swap", []string{"swap", "vm.swappiness", "memory.swap"}, memoryCauses},
	{"the dirty limits", []string{"vm.dirty_", "max_bytes", "max_ratio", "strict_limit"}, []cause.Cause{cause.DirtyLimit, cause.Write, cause.Sync}},
	{"huge pages", []string{"vm.nr_hugepages", "transparent_hugepage/"}, []cause.Cause{cause.GetPages, cause.Reclaim, cause.Memory, cause.User, cause.CPUOther}},
	{"the priority", []string{"nice", "sched_policy", "cpu.shares", "cpu.weight"}, []cause.Cause{cause.RunQueue}},
	{"the CPU affinity", []string{"cpus_allowed_list"}, []cause.Cause{cause.RunQueue, cause.Wakeup}},
	{"the timer slack", []string{"timerslack_ns"}, []cause.Cause{cause.Sleep}},
	{"the I/O priority", []string{"ioprio", "io.weight"}, diskCauses},
	{"the CPU quota", []string{"cpu.cfs_", "cpu.max"}, []cause.Cause{cause.Quota}},
	{"the memory limit", []string{"memory."}, append([]cause.Cause{cause.DirtyLimit}, rereadCauses...)},
	{"the I/O limit", []string{"blkio.", "io.max"}, []cause.Cause{cause.IOLimit, cause.DirtyLimit}},
	{"readahead", []string{"read_ahead_kb"}, []cause.Cause{cause.Read, cause.GetPages, cause.Block, cause.Paging, cause.Wakeup, cause.FUSE, cause.Network}},
	{"the write cache", []string{"write_cache"}, []cause.Cause{cause.Write, cause.Sync}},
	{"writeback throttling", []string{"wbt_lat_usec"}, []cause.Cause{cause.Queue, cause.Write, cause.Read}},
	{"the file system", []string{"fstype", "mount_options"}, nil},
	{"the device", []string{"model", "driver", "rotational", "logical_block_size"}, deviceCauses},
}

// familyOf gives a setting that no family lists one of its own.
func familyOf(setting recording.Setting) family {
	for _, f := range families {
		if slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(setting.Name, prefix) }) {
			return f
		}
	}
	if strings.HasPrefix(setting.Scope, "disk") {
		return family{name: setting.Name, causes: deviceCauses}
	}
	return family{name: setting.Name}
}

// A difference is a Change with the family of its setting.
type difference struct {
	Change
	family string
}

func (c *comparison) changes() []Change {
	changes := []Change{}
	for _, d := range c.differences() {
		changes = append(changes, d.Change)
	}
	return changes
}

// differences compares the settings that both sides know, and then the commands.
func (c *comparison) differences() (all []difference) {
	find := func(s *side, like recording.Setting) (recording.Setting, bool) {
		at := slices.IndexFunc(s.run.Settings, func(s recording.Setting) bool { return s.Scope == like.Scope && s.Name == like.Name })
		if at >= 0 {
			return s.run.Settings[at], true
		}
		// Only a cgroup's limit is known to be off where it is absent.
		knowsScope := slices.ContainsFunc(s.run.Settings, func(s recording.Setting) bool { return s.Scope == like.Scope })
		return recording.Setting{Value: "unlimited"}, like.Scope == "cgroup" && knowsScope && isLimit(like.Name)
	}
	for _, setting := range slices.Concat(c.next.run.Settings, c.base.run.Settings) {
		before, inBase := find(c.base, setting)
		after, inNew := find(c.next, setting)
		if !inBase || !inNew || before.Value == after.Value {
			continue
		}
		f := familyOf(setting)
		d := difference{Change{Key: setting.Name, Base: before.Value, New: after.Value, Owner: cmp.Or(after.Owner, before.Owner)}, f.name}
		if strings.HasPrefix(setting.Scope, "disk") || setting.Scope == "files" {
			d.Key = setting.Scope + " " + setting.Name
		} else {
			d.Owner = "" // findings name the cgroup, whose path would crowd the line
		}
		d.Relevant = c.changed() && (f.causes == nil || slices.Contains(f.causes, c.Causes[0].Cause))
		if after.Path != "" && before.Name != "" && c.Verdict == Slower && safeToRestore(before, after) && c.sameModel(setting.Scope) {
			d.Try = "echo " + shell.Quote(before.Value) + " > " + shell.Quote(after.Path)
		}
		all = appendNew(all, d)
	}
	if before, after := subject(c.base.run), subject(c.next.run); before != after && len(c.base.run.Command) > 0 && len(c.next.run.Command) > 0 {
		all = append(all, difference{Change{
			Key: "command", Base: before, New: after, Relevant: c.changed() && withoutPaths(before) != withoutPaths(after),
			FoldersOnly: shell.Folder.ReplaceAllString(before, "/") == shell.Folder.ReplaceAllString(after, "/"),
		}, "the command"})
	}
	slices.SortStableFunc(all, func(a, b difference) int { return cmp.Compare(rank[b.Relevant], rank[a.Relevant]) })
	return all
}

var rank = map[bool]int{true: 1}

func isLimit(name string) bool {
	return !slices.Contains([]string{"cpu.shares", "cpu.weight", "io.weight", "cpu.cfs_period_us"}, name)
}

// safeSettings can be written without risk to data or to a process, each if its test of the two values holds.
// What is not listed is never advised: write_cache, for one, only stops the kernel's flushes.
var safeSettings = map[string]func(proposed, present string) bool{
	"read_ahead_kb": always, "scheduler": always, "nr_requests": always, "max_sectors_kb": always,
	"wbt_lat_usec": always, "nomerges": always, "rq_affinity": always,
	"max_ratio": positive, "max_bytes": positive, "strict_limit": always,
	"cpu.cfs_quota_us": always, "cpu.cfs_period_us": always, "cpu.max": always,
	"cpu.shares": always, "cpu.weight": always, "io.weight": always,
	"transparent_hugepage/enabled": always, "transparent_hugepage/defrag": always, "vm.swappiness": always,
	// A lower memory limit can get a process killed.
	"memory.limit_in_bytes": higher, "memory.max": higher, "memory.high": higher,
	// Of each pair, the one that is not in use reads 0. Writing that is refused, or throttles every writer.
	"vm.dirty_ratio": positive, "vm.dirty_bytes": positive, "vm.dirty_background_ratio": positive, "vm.dirty_background_bytes": positive,
}

func always(_, _ string) bool { return true }

func positive(proposed, _ string) bool { return higher(proposed, "0") }

func higher(proposed, present string) bool {
	to, toErr := strconv.ParseUint(proposed, 10, 64)
	from, fromErr := strconv.ParseUint(present, 10, 64)
	return toErr == nil && fromErr == nil && to > from
}

func safeToRestore(before, after recording.Setting) bool {
	safe, listed := safeSettings[before.Name]
	return listed && safe(before.Value, after.Value)
}

// sameModel reports whether a scope is one kind of device on both sides. What suits one model may harm another.
func (c *comparison) sameModel(scope string) bool {
	model := func(s *side) (values []string) {
		for _, setting := range s.run.Settings {
			if setting.Scope == scope && (setting.Name == "model" || setting.Name == "driver") {
				values = append(values, setting.Value)
			}
		}
		return values
	}
	return slices.Equal(model(c.base), model(c.next))
}

// withoutPaths blanks a command's paths, since runs often differ in their scratch folders alone.
func withoutPaths(command string) string {
	program, arguments, _ := strings.Cut(command, " ")
	return program[strings.LastIndexByte(program, '/')+1:] + " " + shell.Path.ReplaceAllString(arguments, "/")
}

// onlyWrapperChanged reports whether the commands differ just in a leading taskset, nice or the like.
func (c *comparison) onlyWrapperChanged() bool {
	bare := func(s *side) string { return withoutPaths(wrappers.ReplaceAllString(subject(s.run), "")) }
	return bare(c.base) == bare(c.next)
}

var wrappers = regexp.MustCompile(`^((\S*/)?(taskset|nice|ionice|chrt)( (-\S+|(0x)?[0-9][0-9a-f,-]*))* )+`)

func (c *comparison) confounded() []clue {
	var suspects []string
	for _, d := range c.differences() {
		// The command comes last. A change in it may be just how a setting was changed.
		if d.Relevant && (d.Key != "command" || len(suspects) == 0 || !c.onlyWrapperChanged()) {
			suspects = appendNew(suspects, d.family)
		}
	}
	const try = "Change one thing at a time, on one machine."
	switch {
	case len(suspects) > 1:
		return found("confounded", fmt.Sprintf("Several things changed that could each explain it: %s.", list(suspects)), try)
	case slices.Contains(suspects, machineFamily):
		return found("confounded", "The machine changed between the two sides, and that alone could explain it.", try)
	}
	return nil
}
