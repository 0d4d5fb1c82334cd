//go:build linux

package perf

import (
	"lull/collector/internal/monotonic"
	"lull/collector/internal/symbols"
	"lull/recording"
)

// askedPerDrain bounds the cost of waits that /proc will not name.
const askedPerDrain = 8

// askNames learns the names of waits where kernel symbols are hidden. What /proc
// shows of one wait holds for every other with the same addresses.
func (s *source) askNames() {
	var asked []*thread
	for _, t := range s.tracker.threads { // in random order, so each gets its turn
		if t.waitHash() != 0 && s.waitNames[t.waitHash()] == nil && len(asked) < askedPerDrain {
			asked = append(asked, t)
		}
	}
	for _, t := range asked {
		before := monotonic.Now()
		frames := symbols.Sleeping(t.pid, t.tid)
		s.drain()
		if sleptThrough := t.waitHash() != 0 && t.since <= before; sleptThrough && frames != nil && len(s.waitNames) < maxKnownWaits {
			s.waitNames[t.waitHash()] = frames
		}
	}
}

// waitHash identifies the kernel stack of the current wait. It is 0 if there is none on record.
func (t *thread) waitHash() uint64 {
	if t.state != recording.Blocked || t.stack == nil {
		return 0
	}
	return t.stack.kernelHash
}

// name replaces a stack's nameless kernel frames, once /proc has shown them.
func (s *source) name(at *stack) {
	frames := s.waitNames[at.kernelHash]
	if frames == nil || at.named {
		return
	}
	ids := s.frameIDs(frames)
	for _, id := range s.builder.Run.Stacks[at.id] {
		if !s.builder.Run.Frames[id].Kernel {
			ids = append(ids, id)
		}
	}
	at.id, at.named = s.builder.Stack(ids), true
}
