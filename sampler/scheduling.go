//go:build linux

package sampler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const flagExiting = 0x4 // PF_EXITING

var (
	policies = map[string]string{
		"0": "SCHED_OTHER", "1": "SCHED_FIFO", "2": "SCHED_RR", "3": "SCHED_BATCH",
		"5": "SCHED_IDLE", "6": "SCHED_DEADLINE", "7": "SCHED_EXT",
	}
	ioClasses = map[uintptr]string{1: "realtime", 2: "best-effort", 3: "idle"}
)

// stat is part of /proc/PID/stat.
type stat struct {
	name, nice, policy string
	born               uint64
	exiting            bool
}

func parseStat(text string) (stat, bool) {
	// The name may hold spaces and brackets.
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) < 39 {
		return stat{}, false
	}
	field := func(number int) string { return fields[number-3] } // as proc_pid_stat(5) counts
	flags, _ := strconv.ParseUint(field(9), 10, 64)
	born, _ := strconv.ParseUint(field(22), 10, 64)
	policy := cmp.Or(policies[field(41)], field(41))
	if priority := field(40); priority != "0" {
		policy += " " + priority
	}
	return stat{name: text[open+1 : end], nice: field(19), policy: policy, born: born, exiting: flags&flagExiting != 0}, true
}

// scheduling holds the settings of one process as it was last seen. A zombie keeps
// all but its I/O priority, so they do not depend on when a wrapper such as taskset ran.
type scheduling struct {
	stat
	affinity, slack, ioPriority string
	limits                      [len(resourceLimits)]string
	// hugePages is nil for an outsider, whose memory is left alone.
	hugePages *hugePages
	// What a command inherits stands in for what cannot be seen: another process's
	// timer slack needs privilege, and a short command may never be seen alive.
	inheritedSlack, inheritedIOPriority string
}

func (s *scheduling) inherit(args []string) {
	if slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0); err == nil {
		s.inheritedSlack = strconv.Itoa(slack)
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "ionice") }) {
		s.inheritedIOPriority = ioPriority(0)
	}
}

func (s *scheduling) look(pid int, folder string, now stat) {
	if now.name != s.name { // what was seen before belonged to a wrapper
		if s.slack, s.ioPriority = "", ""; s.hugePages != nil {
			*s.hugePages = hugePages{}
		}
	}
	s.stat = now
	s.slack = cmp.Or(kfile.Text(folder+"/timerslack_ns"), s.slack)
	if text := kfile.Text(folder + "/limits"); text != "" {
		s.limits = softLimits(text)
	}
	status := kfile.Text(folder + "/status")
	if _, rest, found := strings.Cut(status, "\nCpus_allowed_list:"); found {
		list, _ := kfile.Word([]byte(rest))
		s.affinity = string(list)
	}
	if now.exiting {
		return
	}
	if s.hugePages != nil {
		s.hugePages.look(folder, []byte(status))
	}
	priority := ioPriority(pid)
	if after, ok := parseStat(kfile.Text(folder + "/stat")); ok && !after.exiting {
		s.ioPriority = priority
	}
}

// ioPriority returns "" if the priority cannot be read.
func ioPriority(pid int) string {
	const whoProcess, classShift, levelMask = 1, 13, 7
	value, _, errno := unix.Syscall(unix.SYS_IOPRIO_GET, whoProcess, uintptr(pid), 0)
	switch class := ioClasses[value>>classShift]; {
	case errno != 0:
		return ""
	case class == "" || class == "idle":
		return cmp.Or(class, "none")
	default:
		return fmt.Sprintf("%s %d", class, value&levelMask)
	}
}

func (s *scheduling) settings() []recording.Setting {
	var settings []recording.Setting
	pairs := [][2]string{
		{"nice", s.nice}, {"sched_policy", s.policy}, {"cpus_allowed_list", s.affinity},
		{"timerslack_ns", cmp.Or(s.slack, s.inheritedSlack)}, {"ioprio", cmp.Or(s.ioPriority, s.inheritedIOPriority)},
	}
	for i, limit := range resourceLimits {
		pairs = append(pairs, [2]string{limit.name, s.limits[i]})
	}
	if h := s.hugePages; h != nil {
		pairs = append(pairs, [2]string{"huge_pages", h.inUse()})
	}
	for _, pair := range pairs {
		if pair[1] != "" {
			settings = append(settings, recording.Setting{Scope: "process", Name: pair[0], Value: pair[1], Owner: s.name})
		}
	}
	return settings
}
