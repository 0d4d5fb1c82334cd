// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Stacks of sleeps. Unwinding costs more than a switch, so few are taken: in
// each slice, the nth sleep of a thread at a site with a chance of STACKS_FREE
// in n. The chance is fixed before the sleep's length is known, and Go weighs
// each stack by it, so the estimate has no bias.
#pragma once

#include "copies.h"
#include "object_states.h"

#define STACKS_FREE 3
// For each CPU and slice. Past the first, only sites that have no stack yet get one.
#define STACKS_BUDGET 192
#define STACKS_LIMIT 1024

struct stack_scratch {
	struct { u32 tag, sleeps; } sites[512];
	struct copy_budget copies;
	struct stack_header header;
	u64 addresses[KERNEL_FRAMES + USER_FRAMES];
};

PER_CPU(scratches, struct stack_scratch, 1);

static __always_inline bool send_stack(void *context, struct stack_scratch *scratch, struct task_struct *task, struct cycle *cycle)
{
	// Stacks give way to the events that the totals depend on.
	if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > ring_bytes / 2)
		return 0;
	u64 kernel = bpf_get_stack(context, scratch->addresses, KERNEL_FRAMES * 8, 0);

	if (kernel > KERNEL_FRAMES * 8)
		return 0;
	u64 user = bpf_get_stack(context, (void *)scratch->addresses + kernel, USER_FRAMES * 8, BPF_F_USER_STACK);

	if (user > USER_FRAMES * 8)
		user = 0;
	scratch->header = (struct stack_header){EVENT_STACK, cycle->key.thread, cycle->off, kernel, user, cycle->key.site >> 16};
	object_of_sleep(&scratch->header.object, &cycle->key);
	if (user)
		copy_sleep(context, &scratch->copies, &scratch->header);
	return send(&scratch->header, sizeof(scratch->header) + kernel + user);
}

// sample_stack perhaps sends the stack of the current task, which is about to sleep.
static __always_inline void sample_stack(void *context, struct cpu *cpu, struct task_struct *task, struct cycle *cycle)
{
	u32 zero = 0;
	struct stack_scratch *scratch = bpf_map_lookup_elem(&scratches, &zero);
	u64 slice = cut;

	if (!scratch)
		return;
	u64 hash = spread(((u64)cycle->key.site << 32 | cycle->key.thread) + ((u64)cycle->key.flags << 25) + slice, 41);
	typeof(scratch->sites[0]) *site = &scratch->sites[hash >> 32];

	if (site->tag != (u32)hash) {
		site->tag = hash;
		site->sleeps = 0;
	}
	u32 sleeps = ++site->sleeps;
	// The clock's nanoseconds serve as dice. They are mixed twice, so that evenly spaced sleeps form no pattern.
	u64 dice = spread(cycle->off ^ spread(cycle->off, 32), 32);

	if (dice * sleeps >> 32 >= STACKS_FREE)
		return;
	if (cpu->stacks_cut != slice) {
		cpu->stacks_cut = slice;
		cpu->stacks = 0;
	}
	if (cpu->stacks >= STACKS_BUDGET && sleeps > 1)
		return;
	if (cpu->stacks++ < STACKS_LIMIT && send_stack(context, scratch, task, cycle))
		cycle->odds = sleeps;
	else if (sleeps == 1)
		cpu->totals.lost[LOST_STACKS]++;
}
