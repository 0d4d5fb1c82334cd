//go:build linux

package ebpf

import (
	"fmt"
	"os"
	"strings"

	"lull/recording"
)

// procStack asks /proc where a thread sleeps. That serves sleeps that began
// before the thread was adopted, and long ones that sampling passed over.
func procStack(builder *recording.Builder, t *thread) recording.StackID {
	folder := fmt.Sprintf("/proc/%d/task/%d/", t.pid, t.tid)
	text, err := os.ReadFile(folder + "stack")
	if err != nil { // it needs CAP_SYS_ADMIN
		text, _ = os.ReadFile(folder + "wchan")
	}
	var frames []recording.FrameID
	for line := range strings.Lines(string(text)) {
		// A line is "[<0>] function+0x1a/0x90 [module]", or for wchan the function alone.
		place, module, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "[<0>] "), " ")
		function, _, _ := strings.Cut(place, "+")
		if function != "" && function[0] != '0' && function[0] != '[' {
			frames = append(frames, builder.Frame(recording.Frame{Function: function, Module: strings.Trim(module, "[]"), Kernel: true}))
		}
	}
	return builder.Stack(frames)
}
