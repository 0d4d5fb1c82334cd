//go:build ignore

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The programs of the ebpf tier. docs/architecture.md explains the method.
#include "adopt.h"
#include "bios.h"
#include "block.h"
#include "calls.h"
#include "interrupts.h"
#include "sched.h"
#include "socket_hooks.h"
#include "survey.h"
#include "timing.h"
#include "windows.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

// These make the types known to the generator of the Go side.
const struct birth *birth_type __attribute__((unused));
const struct cycle_event *cycle_event_type __attribute__((unused));
const enum event_kind *event_kind_type __attribute__((unused));
const enum peer_kind *peer_kind_type __attribute__((unused));
const enum wait_flag *wait_flag_type __attribute__((unused));
const enum call *call_type __attribute__((unused));
const struct object_event *object_event_type __attribute__((unused));
const enum form *form_type __attribute__((unused));
const enum request_flag *request_flag_type __attribute__((unused));
const enum connection_role *connection_role_type __attribute__((unused));
const struct socket_end *socket_end_type __attribute__((unused));
const struct thread_poll *thread_poll_type __attribute__((unused));
const struct registers *registers_type __attribute__((unused));
const enum loss *loss_type __attribute__((unused));

// on_sample lets the sampling timer unwind watched threads only. It shares no
// ring with the scheduler's programs, and adds to no table.
SEC("perf_event")
int on_sample(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct thread *thread = watched((u64)task);
	struct cpu *cpu = this_cpu();

	if (cpu)
		cpu->sampled = cpu->irq_wake;
	if (cpu && !hardirq_count && preempt_count(cpu) >> 16)
		hardirq_count = 1 << log2_of(preempt_count(cpu));
	if (!thread)
		return 0;
	if (thread->cycle.off && !thread->cycle.found_running && !detached)
		thread->cycle.found_running = bpf_ktime_get_ns();
	if (thread->distance)
		return !copy_sample(context);
	// A thread that never leaves its CPU is refreshed only here.
	COPY_COUNTERS(&thread->counters, task, BPF_CORE_READ);
	if (!BPF_CORE_READ_BITFIELD_PROBED((struct task_struct *)bpf_get_current_task(), in_execve)) // as in refresh
		bpf_get_current_comm(thread->name, sizeof(thread->name));
	for (int i = 0; i < DISKS && !detached; i++)
		if (disks[i].depth > 0)
			__sync_fetch_and_add(&disks[i].busy_samples, 1);
	return !copy_sample(context);
}
