package settings

import (
	"cmp"
	"strconv"

	"lull/analyze/action"
	"lull/internal/text/shell"
	"lull/recording"
)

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

// tradeOffs says what changing a setting of a family gives up.
var tradeOffs = map[string]string{
	"readahead":        "More readahead wastes reads and cache on random access; less slows reading in order.",
	"the CPU quota":    "The CPU's other users get less of it.",
	"the priority":     "The CPU's other users get less of it.",
	"the I/O limit":    "The disk's other users get less of it.",
	"the I/O priority": "The disk's other users get less of it.",
	"the memory limit": "The machine's other programs have less memory.",
	"the dirty limits": "With more dirty data, more is lost in a power cut, and a sync takes longer.",
}

// Advise returns an action on a setting. It is the one gate for advising a write: the
// action has a command only if a value is proposed and safeSettings allows it.
func Advise(text string, present recording.Setting, proposed string) action.Action {
	a := action.Action{
		Kind: action.KindSetting, Text: text, Setting: &action.Setting{Name: present.Name, Path: present.Path, Present: present.Value},
		TradeOff: cmp.Or(tradeOffs[FamilyOf(present).Name], "It holds for everything else that it covers, too."),
	}
	if safe, listed := safeSettings[present.Name]; listed && present.Path != "" && proposed != "" && safe(proposed, present.Value) {
		a.Setting.Proposed, a.Command = proposed, "echo "+shell.Quote(proposed)+" > "+shell.Quote(present.Path)
	}
	return a
}
