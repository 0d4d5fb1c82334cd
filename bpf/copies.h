// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Copies of user stacks, which Go unwinds where there are no frame pointers. The programs only
// set off a perf event, and the kernel makes the copy as it does for perf record --call-graph dwarf.
// Its rings are one for each CPU and take no lock. A stack that gets no copy keeps its frame pointers.
#pragma once

#include "shared.h"

// perfevent/copies.go has the twin.
#define COPY_BYTES(class) ((8192 << (class)) - 4096)

// Each class has an event on each CPU for samples, and one for sleeps.
struct {
	__uint(type, 4); // BPF_MAP_TYPE_PERF_EVENT_ARRAY
	__uint(key_size, 4);
	__uint(value_size, 4);
} sample_copies0 SEC(".maps"), sample_copies1 SEC(".maps"), sample_copies2 SEC(".maps"), sample_copies3 SEC(".maps"),
  sleep_copies0 SEC(".maps"), sleep_copies1 SEC(".maps"), sleep_copies2 SEC(".maps"), sleep_copies3 SEC(".maps");

#define THIS_CPU 0xffffffffULL
#define SEND_COPY(context, maps, class, data, size) \
	!bpf_perf_event_output(context, class == 0 ? &maps##0 : class == 1 ? &maps##1 : class == 2 ? &maps##2 : &maps##3, THIS_CPU, data, size)

// The bytes that sleeps may take of a CPU's ring in one slice. It is 0 where there are no copies.
volatile u32 sleep_copy_bytes;

struct copy_budget { u64 cut, bytes; };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs___stack { unsigned long sp; };
struct mm_struct___stack { unsigned long start_stack; };
struct thread_struct___stack { unsigned long fsbase; };
struct task_struct___stack { unsigned int flags; struct mm_struct___stack *mm; struct thread_struct___stack thread; };
#pragma clang attribute pop

// copy_class returns the smallest class that holds the current task's stack, or -1 if it should get no copy.
static __noinline s32 copy_class(void)
{
	struct task_struct___stack *task = (void *)bpf_get_current_task();

	if (!bpf_core_field_exists(task->thread.fsbase) || !sleep_copy_bytes)
		return -1;
	struct mm_struct___stack *memory = BPF_CORE_READ(task, mm);

	if (!memory || BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING))
		return -1;
	if (!knows_entries())
		return 2;
	struct pt_regs___stack *registers = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	u64 bottom = BPF_CORE_READ(registers, sp), longest = 8 << 20;
	u64 used = BPF_CORE_READ(memory, start_stack) - bottom;

	// A C library puts a further thread's own data right above its stack.
	if (used > longest)
		used = BPF_CORE_READ(task, thread.fsbase) - bottom;
	if (used > longest) // a coroutine's stack, or a signal's
		return bottom ? 1 : -1;
	return used <= COPY_BYTES(0) ? 0 : used <= COPY_BYTES(1) ? 1 : used <= COPY_BYTES(2) ? 2 : 3;
}

// copy_sample reports whether it sent a whole sample, which then replaces the timer's own.
static __always_inline bool copy_sample(void *context)
{
	s32 class = copy_class();
	u32 no_sleep = 0;

	return class >= 0 && SEND_COPY(context, sample_copies, class, &no_sleep, sizeof(no_sleep));
}

// copy_sleep sends the user half of a sleep's stack, under the thread and the start that its header has.
static __always_inline void copy_sleep(void *context, struct copy_budget *budget, struct stack_header *header)
{
	if (budget->cut != cut)
		*budget = (struct copy_budget){cut};
	if (budget->bytes >= sleep_copy_bytes)
		return;
	s32 class = copy_class();

	if (class >= 0 && SEND_COPY(context, sleep_copies, class, &header->thread, sizeof(header->thread) + sizeof(header->off)))
		budget->bytes += COPY_BYTES(class);
}
