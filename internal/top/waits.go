//go:build linux

package top

import (
	"strings"
	"time"

	"lull/analyze"
	"lull/recording"
)

// waits remembers, by the kernel's functions in a stack, whether the analysis takes a wait there to be at work.
// No state or flag tells a wait for a file lock or a FUSE daemon from an idle one, and a machine has few such stacks.
type waits map[string]bool

// in returns a function that answers for the stacks of one window.
func (w waits) in(window *recording.Run) func(recording.StackID) bool {
	answers := map[recording.StackID]bool{0: false}
	return func(stack recording.StackID) bool {
		if answer, known := answers[stack]; known {
			return answer
		}
		var functions []string
		for _, id := range window.Stacks[stack] {
			if frame := &window.Frames[id]; frame.Kernel {
				functions = append(functions, frame.Function)
			}
		}
		key := strings.Join(functions, " ")
		if _, known := w[key]; !known {
			w[key] = atWork(functions)
		}
		answers[stack] = w[key]
		return w[key]
	}
}

// atWork explains a thread that does nothing but wait in some kernel functions.
func atWork(functions []string) bool {
	b := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, CPUs: 1})
	var frames []recording.FrameID
	for _, function := range functions {
		frames = append(frames, b.Frame(recording.Frame{Function: function, Kernel: true}))
	}
	wait := recording.Time{Thread: b.Thread(recording.Thread{}), State: recording.Blocked, Stack: b.Stack(frames), Count: 1, Duration: time.Second}
	b.Run.Slices = []recording.Slice{{End: time.Second, Times: []recording.Time{wait}}}
	report, err := analyze.Explain(&recording.Recording{Runs: []*recording.Run{b.Run}}, analyze.Options{})
	return err == nil && len(report.Roots) > 0 && report.Roots[0].AtWork
}
