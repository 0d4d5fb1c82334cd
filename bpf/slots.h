// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where a watched thread's state is kept: in the slot that its task's address hashes to, which takes no
// lookup, or else in a table. Neither exec nor the reuse of ids disturbs that address.
#pragma once

#include "shared.h"

#define SLOT_BITS 9

struct owner {
	u64 task;
	u32 thread; // the thread's id, set while its slot is whole
	u32 claims;
};

struct owner owners[1 << SLOT_BITS];
// Lowering it before loading leaves fewer slots.
const volatile u32 slot_mask = (1 << SLOT_BITS) - 1;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << SLOT_BITS);
	__type(key, u32);
	__type(value, struct thread);
} slots SEC(".maps");

TABLE(overflow, u64, struct thread, 16384);
// A byte is set once an overflowed task's address hashes to it, so that other tasks cost no lookup.
u8 maybe_overflowed[1 << 16];
// Until this is set, Go need not read the table.
u32 any_overflowed;

static __always_inline u32 slot_of(u64 task)
{
	return spread(task, SLOT_BITS) & slot_mask;
}

static __always_inline struct thread *watched(u64 task)
{
	u32 slot = slot_of(task);

	if (owners[slot].task == task) {
		struct thread *thread = bpf_map_lookup_elem(&slots, &slot);

		barrier_var(thread); // or the compiler makes one call of both lookups, which the kernel cannot inline
		return thread;
	}
	if (!maybe_overflowed[spread(task, 16)])
		return NULL;
	return bpf_map_lookup_elem(&overflow, &task);
}

// claim_slot does without compare-and-swap, which came in 5.12. Of two that claim at once, both may fail.
static __always_inline bool claim_slot(struct owner *owner)
{
	__sync_fetch_and_add(&owner->claims, 1);
	if (*(volatile u32 *)&owner->claims == 1)
		return 1;
	__sync_fetch_and_add(&owner->claims, -1);
	return 0;
}

// insert_thread reports whether there was room.
static __always_inline bool insert_thread(u64 task, struct thread *thread)
{
	u32 number = slot_of(task);
	struct owner *owner = &owners[number];
	struct thread *slot = bpf_map_lookup_elem(&slots, &number);

	if (slot && claim_slot(owner)) {
		*slot = *thread;
		barrier();
		owner->thread = thread->cycle.key.thread;
		owner->task = task;
		return 1;
	}
	any_overflowed = maybe_overflowed[spread(task, 16)] = 1;
	return bpf_map_update_elem(&overflow, &task, thread, BPF_ANY) == 0;
}

static __always_inline void remove_thread(u64 task)
{
	struct owner *owner = &owners[slot_of(task)];

	if (owner->task == task) {
		owner->task = owner->thread = 0;
		__sync_fetch_and_add(&owner->claims, -1);
	} else if (maybe_overflowed[spread(task, 16)]) {
		bpf_map_delete_elem(&overflow, &task);
	}
}
