// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Classes of latencies. The Go side has the twin, recording.BucketOf.
#pragma once

#include "kernel.h"

// above is 1 if a value has a bit at or above the given one. It has no branch for the verifier to follow.
static __always_inline u64 above(u64 value, int bit)
{
	u64 negated = -(value >> bit);

	barrier_var(negated);
	return negated >> 63;
}

static __always_inline u8 latency_bucket(u64 ns)
{
	u64 shifted = 0;

#pragma unroll
	for (int step = 32; step; step /= 2) { // until it is below 8
		u64 shift = above(ns, step + 2) * step;

		ns >>= shift;
		shifted += shift;
	}
	return 4 * shifted + ns;
}
