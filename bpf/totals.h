// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The sums of a slice. A lookup in a hash map is among the dearest things that a hook does,
// so each CPU keeps its sums in a cache, and only a key whose place is taken goes to a table.
#pragma once

#include "shared.h"

#define CACHE_BITS 5

// An entry is free unless it belongs to the current slice, so nobody has to clear it.
struct cached_cycles { u64 slice; struct cycle_key key; u32 unused; struct cycle_total total; };
struct cached_requests { u64 slice; struct request_key key; u32 unused; struct request_total total; };

struct cache {
	struct cached_cycles cycles[1 << CACHE_BITS];
	struct cached_requests requests[1 << CACHE_BITS];
};

// Lowering it before loading shrinks the caches.
const volatile u32 cache_mask = (1 << CACHE_BITS) - 1;

PER_CPU(caches, struct cache, 2);
TABLE(cycles_even, struct cycle_key, struct cycle_total, 4096);
TABLE(cycles_odd, struct cycle_key, struct cycle_total, 4096);
TABLE(requests_even, struct request_key, struct request_total, 2048);
TABLE(requests_odd, struct request_key, struct request_total, 2048);

static __always_inline struct cache *cache_of(u64 slice)
{
	u32 half = slice & 1;

	return bpf_map_lookup_elem(&caches, &half);
}

static __always_inline u32 cache_place(const u32 *key, int words)
{
	u64 hash = 0;

#pragma unroll
	for (int i = 0; i < words; i++)
		hash = hash * 0x100000001b3ULL + key[i];
	return spread(hash, CACHE_BITS) & cache_mask;
}

static __always_inline bool same_key(const u32 *a, const u32 *b, int words)
{
	u32 difference = 0;

#pragma unroll
	for (int i = 0; i < words; i++) {
		difference |= a[i] ^ b[i];
		barrier_var(difference); // or the compiler makes a branch of each word
	}
	return !difference;
}

// in_table finds an entry, and adds it if need be. It is NULL if the table is full.
static __always_inline void *in_table(void *table, void *key)
{
	void *found = bpf_map_lookup_elem(table, key);

	if (found)
		return found;
	struct cycle_total zero = {}; // the largest kind of total

	bpf_map_update_elem(table, key, &zero, BPF_NOEXIST);
	return bpf_map_lookup_elem(table, key);
}

// DEFINE_TOTAL makes KIND_total(slice, key), which returns the sum to add to, or NULL if there is no room.
#define DEFINE_TOTAL(kind, key_type, total_type)                                                  \
	static __always_inline total_type *kind##_total(u64 slice, key_type *key)                 \
	{                                                                                         \
		struct cache *cache = cache_of(slice);                                            \
		const int words = sizeof(*key) / 4;                                               \
                                                                                                  \
		if (!cache)                                                                       \
			return NULL;                                                              \
		struct cached_##kind *entry = &cache->kind[cache_place((u32 *)key, words)];      \
                                                                                                  \
		if (entry->slice != slice)                                                        \
			*entry = (struct cached_##kind){.slice = slice, .key = *key};            \
		if (same_key((u32 *)&entry->key, (u32 *)key, words))                              \
			return &entry->total;                                                     \
		return slice & 1 ? in_table(&kind##_odd, key) : in_table(&kind##_even, key);      \
	}

DEFINE_TOTAL(cycles, struct cycle_key, struct cycle_total)
DEFINE_TOTAL(requests, struct request_key, struct request_total)
