//go:build linux

package ebpf

import (
	"lull/internal/tier/symbols"
	"lull/recording"
)

// procStack asks /proc where a thread sleeps. That serves sleeps that began
// before the thread was adopted, and long ones that sampling passed over.
func procStack(builder *recording.Builder, t *thread) recording.StackID {
	var frames []recording.FrameID
	for _, frame := range symbols.Sleeping(t.pid, t.tid) {
		frames = append(frames, builder.Frame(frame))
	}
	return builder.Stack(frames)
}
