// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where a watched thread's state is kept: in the home that its task's address hashes to, which takes no
// lookup, or else in a table. Neither exec nor the reuse of ids disturbs that address.
#pragma once

#include "shared.h"

#define HOME_BITS 9

struct door {
	u64 task;
	u32 tenant; // the thread's id, set while its home is whole
	u32 claims;
};

struct door doors[1 << HOME_BITS];
// Lowering it before loading leaves fewer homes.
const volatile u32 home_mask = (1 << HOME_BITS) - 1;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << HOME_BITS);
	__type(key, u32);
	__type(value, struct thread);
} homes SEC(".maps");

TABLE(homeless, u64, struct thread, 16384);
// A byte is set once a homeless task's address hashes to it, so that other tasks cost no lookup.
u8 maybe_homeless[1 << 16];
// Until this is set, Go need not read the table.
u32 any_homeless;

static __always_inline u32 home_of(u64 task)
{
	return spread(task, HOME_BITS) & home_mask;
}

static __always_inline struct thread *watched(u64 task)
{
	u32 home = home_of(task);

	if (doors[home].task == task) {
		struct thread *thread = bpf_map_lookup_elem(&homes, &home);

		barrier_var(thread); // or the compiler makes one call of both lookups, which the kernel cannot inline
		return thread;
	}
	if (!maybe_homeless[spread(task, 16)])
		return NULL;
	return bpf_map_lookup_elem(&homeless, &task);
}

// claim_door does without compare-and-swap, which came in 5.12. Of two that claim at once, both may fail.
static __always_inline bool claim_door(struct door *door)
{
	__sync_fetch_and_add(&door->claims, 1);
	if (*(volatile u32 *)&door->claims == 1)
		return 1;
	__sync_fetch_and_add(&door->claims, -1);
	return 0;
}

// lodge reports whether there was room.
static __always_inline bool lodge(u64 task, struct thread *thread)
{
	u32 number = home_of(task);
	struct door *door = &doors[number];
	struct thread *home = bpf_map_lookup_elem(&homes, &number);

	if (home && claim_door(door)) {
		*home = *thread;
		barrier();
		door->tenant = thread->cycle.key.thread;
		door->task = task;
		return 1;
	}
	any_homeless = maybe_homeless[spread(task, 16)] = 1;
	return bpf_map_update_elem(&homeless, &task, thread, BPF_ANY) == 0;
}

static __always_inline void evict(u64 task)
{
	struct door *door = &doors[home_of(task)];

	if (door->task == task) {
		door->task = door->tenant = 0;
		__sync_fetch_and_add(&door->claims, -1);
	} else if (maybe_homeless[spread(task, 16)]) {
		bpf_map_delete_elem(&homeless, &task);
	}
}
