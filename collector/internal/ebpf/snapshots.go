//go:build linux

package ebpf

import (
	"time"

	"lull/bpf"
	"lull/collector/internal/governor"
	"lull/recording"
)

const (
	// A poll reads at most so many stacks from /proc, for sleeps in places where no window has seen their thread.
	procStacksPerPoll = 4
	// So many threads have no phases in common that one snapshot could show.
	mostInSnapshot = 1024
)

func (s *source) sleepsSinceCut(t *bpf.KernelThreadPoll) bool {
	return t.AsleepSince != 0 && t.AsleepSince <= s.cut
}

// takeSnapshot keeps the states that a poll in a gap found, unless the poll itself kept a thread from its CPU.
func (s *source) takeSnapshot(at time.Duration, found []bpf.KernelThreadPoll) {
	if s.Builder.Run.Machine {
		return
	}
	snapshot, asked := governor.Snapshot{At: at}, 0
	for i := range found {
		polled := &found[i]
		t := s.registry.watched[polled.Thread]
		if t == nil || t.hidden || s.sleepsSinceCut(polled) {
			continue
		}
		state := recording.Span{Thread: t.id, State: recording.Queued}
		switch {
		case polled.Displaced != 0 || len(snapshot.States) == mostInSnapshot:
			return
		case polled.Running != 0:
			state.State = recording.Running
		case polled.AsleepSince != 0:
			place := t.sleeps.draw(&bpf.KernelCycle{Off: polled.AsleepSince, Key: bpf.KernelCycleKey{Site: polled.Site, Flags: polled.Flags}})
			if place.stack == 0 && asked < procStacksPerPoll {
				place.stack, asked = procStack(s.Builder, t), asked+1
			}
			state.State, state.Flags, state.Stack, state.Object = recording.Blocked, recording.Flags(polled.Flags), place.stack, place.object
		}
		snapshot.States = append(snapshot.States, state)
	}
	s.windows.last.Snapshots = append(s.windows.last.Snapshots, snapshot)
}
