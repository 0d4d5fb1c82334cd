//go:build linux

package sampler

import (
	"strings"

	"lull/sampler/internal/kfile"
)

// resourceLimits are those that programs size their work by, or fall back on something slower for. They have the labels of /proc/PID/limits.
var resourceLimits = [...]struct{ name, label string }{
	{"RLIMIT_NOFILE", "Max open files"}, {"RLIMIT_MEMLOCK", "Max locked memory"}, {"RLIMIT_STACK", "Max stack size"},
	{"RLIMIT_AS", "Max address space"}, {"RLIMIT_DATA", "Max data size"}, {"RLIMIT_RTPRIO", "Max realtime priority"},
}

// softLimits returns "" for a limit that the text lacks.
func softLimits(text string) (values [len(resourceLimits)]string) {
	for i, limit := range resourceLimits {
		_, rest, _ := strings.Cut(text, "\n"+limit.label)
		value, _ := kfile.Word([]byte(rest))
		values[i] = string(value)
	}
	return values
}
