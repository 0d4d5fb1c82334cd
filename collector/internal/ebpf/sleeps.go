//go:build linux

package ebpf

import (
	"maps"
	"slices"

	"lull/bpf"
	"lull/recording"
)

// stacksFree is STACKS_FREE of the BPF side.
const stacksFree = 3

// lengthClass is the twin of length_class on the BPF side.
func lengthClass(ns uint64) uint8 {
	var class uint8
	for bound := uint64(1 << 15); class < 4 && ns >= bound; bound <<= 3 {
		class++
	}
	return class
}

// A sleepKind is what sleeps must share for one's stack to stand for another's.
type sleepKind struct {
	site                uint32
	flags, wake, length uint8
	// coarse marks the kind that ignores wake and length.
	coarse bool
}

func kindsOf(key *bpf.KernelCycleKey) [2]sleepKind {
	return [2]sleepKind{
		{site: key.Site, flags: key.Flags, wake: key.Wake, length: key.Length},
		{site: key.Site, flags: key.Flags, coarse: true},
	}
}

// A place is where a thread slept, and on what.
type place struct {
	stack  recording.StackID
	object recording.ObjectID
}

type weightedStack struct {
	place
	weight float64
}

type evidence struct {
	cut    uint64
	stacks []weightedStack
}

// sleepStacks tells the stacks of one thread's sleeps from the few that were taken.
type sleepStacks struct {
	// taken holds stacks by the start of their sleep, until it ends.
	taken map[uint64]place
	// byKind holds the evidence of the latest slice that had any.
	byKind  map[sleepKind]*evidence
	sweptAt uint64
}

// Past mostKinds, a thread keeps only the present slice's evidence. A site has the call's first argument, so each child that it waits for is a new kind.
const mostKinds = 512

func (s *sleepStacks) take(off uint64, at place) {
	if s.taken == nil {
		s.taken = map[uint64]place{}
	}
	s.taken[off] = at
}

// learn counts a finished sleep, whose stack was taken, for the like ones whose stacks were not.
func (s *sleepStacks) learn(cycle *bpf.KernelCycle, slept place, cut uint64) {
	if s.byKind == nil {
		s.byKind = map[sleepKind]*evidence{}
	} else if len(s.byKind) >= mostKinds && s.sweptAt != cut {
		s.sweptAt = cut
		maps.DeleteFunc(s.byKind, func(_ sleepKind, known *evidence) bool { return known.cut != cut })
	}
	// With a chance of p, it stands for 1/p-1 others. One that was certain
	// stands for none, and gets a weight that matters only if nothing else is known.
	others := max(float64(cycle.Odds)/stacksFree-1, 0.01)
	weight := others * float64(cycle.Woken-cycle.Off+1)
	for _, kind := range kindsOf(&cycle.Key) {
		known := s.byKind[kind]
		if known == nil {
			known = &evidence{}
			s.byKind[kind] = known
		}
		if known.cut != cut {
			known.cut, known.stacks = cut, known.stacks[:0]
		}
		if at := slices.IndexFunc(known.stacks, func(w weightedStack) bool { return w.place == slept }); at >= 0 {
			known.stacks[at].weight += weight
		} else {
			known.stacks = append(known.stacks, weightedStack{slept, weight})
		}
	}
}

var noStack = []weightedStack{{weight: 1}}

// likely returns how sleeps under a key divide among stacks.
func (s *sleepStacks) likely(key *bpf.KernelCycleKey) []weightedStack {
	for _, kind := range kindsOf(key) {
		if known := s.byKind[kind]; known != nil {
			return known.stacks
		}
	}
	return noStack
}

// draw picks one of the likely places for a sleep, each with the chance of its weight.
// The sleep's start serves as dice, so that every slice which sees the sleep picks alike.
func (s *sleepStacks) draw(cycle *bpf.KernelCycle) place {
	candidates := s.likely(&cycle.Key)
	var total float64
	for _, candidate := range candidates {
		total += candidate.weight
	}
	left := total * float64(cycle.Off*0x9e3779b97f4a7c15>>40) / (1 << 24)
	for _, candidate := range candidates {
		if left -= candidate.weight; left < 0 {
			return candidate.place
		}
	}
	return candidates[0].place
}
