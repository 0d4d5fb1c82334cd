//go:build linux

package perf

import (
	"hash/maphash"
	"slices"
	"strings"

	"lull/collector/internal/perfevent"
	"lull/collector/internal/symbols"
	"lull/recording"
)

// A stack holds addresses until the next cut gives it an id.
type stack struct {
	sample     perfevent.Sample
	kernelHash uint64 // 0 for a stack from /proc
	id         recording.StackID
	flags      recording.Flags // of a wait here
	named      bool            // by /proc, for lack of symbols
}

type stackKey struct {
	process      *process
	layout       int
	kernel, user uint64
}

func (k *tracker) intern(p *process, sample *perfevent.Sample) *stack {
	key := stackKey{p, p.layout, k.hash(sample.Kernel), k.hash(sample.User)}
	s := k.stacks[key]
	if s == nil {
		s = &stack{sample: *sample, kernelHash: key.kernel}
		s.sample.Kernel, s.sample.User = slices.Clone(sample.Kernel), slices.Clone(sample.User)
		k.stacks[key] = s
	}
	return s
}

func (k *tracker) hash(addrs []uint64) (sum uint64) {
	for _, addr := range addrs {
		sum = maphash.Comparable(k.seed, sum^addr)
	}
	return sum
}

// resolveStacks names the stacks of this slice, once the resolver has heard of every mapping.
func (s *source) resolveStacks() {
	k := s.tracker
	for i := range k.notices {
		k.notices[i].Notify(s.resolver)
	}
	k.notices = nil
	for _, stack := range k.stacks {
		at := stack.sample
		stack.id = s.resolver.Stack(at.PID, at.Time, at.Kernel, at.User)
		stack.sample, stack.flags = perfevent.Sample{}, s.impliedFlags(stack.id)
	}
	clear(k.stacks)
}

// impliedFlags recognises iowait, which the kernel enters through a few functions.
func (s *source) impliedFlags(id recording.StackID) recording.Flags {
	const schedulerFrames = 6
	frames := s.builder.Run.Stacks[id]
	for _, id := range frames[:min(len(frames), schedulerFrames)] {
		if frame := s.builder.Run.Frames[id]; frame.Kernel && strings.HasPrefix(frame.Function, "io_schedule") {
			return recording.IOWait | recording.Uninterruptible
		}
	}
	return 0
}

// sleepingStack reads where a thread went to sleep before it was followed.
func (s *source) sleepingStack(t *thread) *stack {
	return &stack{id: s.builder.Stack(s.frameIDs(symbols.Sleeping(t.pid, t.tid)))}
}

func (s *source) frameIDs(frames []recording.Frame) (ids []recording.FrameID) {
	for _, frame := range frames {
		ids = append(ids, s.builder.Frame(frame))
	}
	return ids
}
