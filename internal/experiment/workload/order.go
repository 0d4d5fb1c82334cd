package workload

import "math/bits"

// A shuffle is a permutation of the numbers below count that takes no memory.
// Random phases visit each block once a pass, so a cold read never finds its own block cached.
type shuffle struct {
	count, mask uint64
	shift       int
}

func newShuffle(count int64) shuffle {
	width := bits.Len64(uint64(count - 1))
	return shuffle{count: uint64(count), mask: 1<<width - 1, shift: width/2 + 1}
}

// at scrambles by steps that are each reversible within the mask, until the result is in range.
func (s shuffle) at(index int64) int64 {
	x := uint64(index)
	for {
		for range 3 {
			x = (x*0x9e3779b97f4a7c15 + 0x2545f4914f6cdd1d) & s.mask
			x ^= x >> s.shift
		}
		if x < s.count {
			return int64(x)
		}
	}
}

// share returns the part of the numbers below count that falls to one of several threads.
func share(count int64, thread, threads int) (from, to int64) {
	each, over := count/int64(threads), count%int64(threads)
	start := func(thread int64) int64 { return thread*each + min(thread, over) }
	return start(int64(thread)), start(int64(thread) + 1)
}
