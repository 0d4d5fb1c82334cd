// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The sums of a slice. A lookup in a hash map is among the dearest things that a hook does,
// so each CPU keeps its sums on a shelf, and only a key whose place is taken goes to a table.
#pragma once

#include "shared.h"

#define SHELF_BITS 5

// An entry is free unless it belongs to the current slice, so nobody has to clear it.
struct shelved_cycles { u64 slice; struct cycle_key key; u32 unused; struct cycle_total total; };
struct shelved_requests { u64 slice; struct request_key key; u32 unused; struct request_total total; };

struct shelf {
	struct shelved_cycles cycles[1 << SHELF_BITS];
	struct shelved_requests requests[1 << SHELF_BITS];
};

// Lowering it before loading shrinks the shelves.
const volatile u32 shelf_mask = (1 << SHELF_BITS) - 1;

PER_CPU(shelves, struct shelf, 2);
TABLE(cycles_even, struct cycle_key, struct cycle_total, 4096);
TABLE(cycles_odd, struct cycle_key, struct cycle_total, 4096);
TABLE(requests_even, struct request_key, struct request_total, 2048);
TABLE(requests_odd, struct request_key, struct request_total, 2048);

static __always_inline struct shelf *shelf_of(u64 slice)
{
	u32 half = slice & 1;

	return bpf_map_lookup_elem(&shelves, &half);
}

static __always_inline u32 shelf_place(const u32 *key, int words)
{
	u64 hash = 0;

#pragma unroll
	for (int i = 0; i < words; i++)
		hash = hash * 0x100000001b3ULL + key[i];
	return spread(hash, SHELF_BITS) & shelf_mask;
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
		struct shelf *shelf = shelf_of(slice);                                            \
		const int words = sizeof(*key) / 4;                                               \
                                                                                                  \
		if (!shelf)                                                                       \
			return NULL;                                                              \
		struct shelved_##kind *entry = &shelf->kind[shelf_place((u32 *)key, words)];      \
                                                                                                  \
		if (entry->slice != slice)                                                        \
			*entry = (struct shelved_##kind){.slice = slice, .key = *key};            \
		if (same_key((u32 *)&entry->key, (u32 *)key, words))                              \
			return &entry->total;                                                     \
		return slice & 1 ? in_table(&kind##_odd, key) : in_table(&kind##_even, key);      \
	}

DEFINE_TOTAL(cycles, struct cycle_key, struct cycle_total)
DEFINE_TOTAL(requests, struct request_key, struct request_total)
