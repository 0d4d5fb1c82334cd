//go:build linux

package ebpf

import (
	"slices"

	"lull/bpf"
	"lull/collector/internal/symbols"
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

// placeFromProc adds what /proc does not show: the object of the thread's other sleeps in that function, on that descriptor.
func (s *source) placeFromProc(t *thread, cycle *bpf.KernelCycle) place {
	at, like := place{stack: procStack(s.Builder, t)}, t.sleeps.draw(cycle)
	if stacks := s.Builder.Run.Stacks; at.stack != 0 && slices.Contains(stacks[like.stack], stacks[at.stack][0]) {
		at.object = like.object
	}
	// The one long sleep among short ones is often a retry, which the hooks on calls know for as long as it lasts.
	var caller bpf.KernelCaller
	if s.tracing.running && s.hooks.Maps[bpf.KernelMapCallers].Lookup(t.globalTID, &caller) == nil &&
		caller.Tracing == s.tracing.stretch && caller.Entered != 0 && caller.Rule.Form == uint8(bpf.KernelFormFORM_SLEEP) {
		at.object = s.objectOfSleep(&bpf.KernelObjectState{Key: caller.Refused, Condition: uint8(recording.ConditionRetry)}, at.stack)
	}
	return at
}
