//go:build linux

package symbols

import (
	"fmt"
	"os"
	"strings"

	"lull/recording"
)

// Sleeping asks /proc where a thread sleeps, which it names even when kernel addresses are hidden.
// The whole stack takes CAP_SYS_ADMIN; others get its first function, or nothing. Any goroutine may call it.
func Sleeping(pid, tid int) []recording.Frame {
	dir := fmt.Sprintf("/proc/%d/task/%d/", pid, tid)
	text, err := os.ReadFile(dir + "stack")
	if err != nil {
		text, _ = os.ReadFile(dir + "wchan")
	}
	return parseSleeping(string(text))
}

// parseSleeping reads lines such as "[<0>] xlog_wait+0x4c/0x90 [xfs]", or a bare name.
func parseSleeping(text string) (frames []recording.Frame) {
	for line := range strings.Lines(text) {
		if _, rest, found := strings.Cut(line, ">]"); found {
			line = rest
		}
		symbol, module, _ := strings.Cut(strings.TrimSpace(line), " ")
		if function, _, _ := strings.Cut(symbol, "+"); function != "" && function[0] != '0' {
			frames = append(frames, recording.Frame{Function: readable(function), Module: strings.Trim(module, "[]"), Kernel: true})
		}
	}
	return frames
}
