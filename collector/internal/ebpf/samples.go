//go:build linux

package ebpf

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"

	"lull/collector/internal/perfevent"
	"lull/collector/internal/symbols"
	"lull/recording"
)

// A sample waits for its slice if it was taken after the cut.
type sample struct {
	tid   int
	time  uint64
	stack recording.StackID
}

func (s *source) drainSamples() {
	s.lostSamples += s.sampling.Drain(s.resolver, func(taken perfevent.Sample) {
		if taken.Sleep != (perfevent.SleepID{}) {
			s.keepUnwound(&taken)
			return
		}
		if t := s.registry.byTID[taken.TID]; t != nil && t.hidden {
			return // or its functions would be in the recording's tables
		}
		stack := s.resolver.Stack(taken.PID, taken.Time, taken.Kernel, taken.User)
		if !taken.Unwound && s.depth(stack) >= unix.PERF_MAX_STACK_DEPTH {
			s.Builder.Note(symbols.DeepStacks)
		}
		s.samples = append(s.samples, sample{taken.TID, taken.Time, stack})
	})
}

func (s *source) takeSamples(slice *recording.Slice) {
	s.drainSamples()
	s.Builder.Count(slice, recording.Lost, "samples", s.lostSamples)
	s.lostSamples = 0
	counts := map[recording.Sample]uint32{}
	s.samples = slices.DeleteFunc(s.samples, func(taken sample) bool {
		if t := s.registry.ran(taken.tid, taken.time); t != nil && !t.hidden && taken.time <= s.cut {
			counts[recording.Sample{Thread: t.id, Stack: taken.stack}] += s.windows.slowdown
		}
		return taken.time <= s.cut
	})
	for entry, count := range counts {
		entry.Count = count
		if s.Builder.Run.Threads[entry.Thread].Outside {
			slice.OutsideSamples = append(slice.OutsideSamples, entry)
		} else {
			slice.Samples = append(slice.Samples, entry)
		}
	}
	for _, samples := range [][]recording.Sample{slice.Samples, slice.OutsideSamples} {
		slices.SortFunc(samples, func(a, b recording.Sample) int {
			return cmp.Or(cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Stack, b.Stack))
		})
	}
}
