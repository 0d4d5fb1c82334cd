// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The watched set grows along wake-ups: a task outside the workload is watched once it ends a wait that holds a tick,
// or once a program near the workload wakes it.
#pragma once

#include "threads.h"

// Past this many waits from the workload, nobody is added.
#define MAX_DISTANCE 8
#define MAX_WAKEE_DISTANCE 3
// An outsider that nobody has waited for in this long is let go.
#define FORGET_AFTER 30000000000ULL

// So is one that has left a CPU this often meanwhile, so that a storm of switches which nobody waits for soon costs no more than any other.
#define SWITCHES_NEAR (1 << 16)
#define SWITCHES_FAR (1 << 12)

// Kernel threads that submitted a request which a watched thread waited for. Each is watched from its next request on.
u32 submitters[1 << 8];

static __always_inline u32 *submitter_slot(u32 peer)
{
	return &submitters[spread(peer, 8)];
}

// switches_beyond returns the allowance of those that a thread leads to. It cannot grow along a chain of outsiders.
static __always_inline u32 switches_beyond(struct thread *thread)
{
	if (!thread || !thread->distance)
		return SWITCHES_NEAR;
	return thread->switches_left < SWITCHES_FAR ? thread->switches_left : SWITCHES_FAR;
}

// watch_at adds a task that is running, or else is being woken, unless it is Lull or is about to end.
static __always_inline struct thread *watch_at(struct cpu *cpu, u64 at, bool running, u32 distance, u32 switches, u64 now)
{
	struct task_struct *task = (void *)at;

	if (distance > MAX_DISTANCE || !switches || enough_outsiders)
		return NULL;
	u32 flags = BPF_CORE_READ(task, flags);

	if (flags & PF_EXITING || local_id((u64)BPF_CORE_READ(task, group_leader)) == recorder_pid)
		return NULL;
	struct thread thread = {.cycle.on = now, .distance = distance, .awaited = now, .switches_left = switches, .kernel = flags & PF_KTHREAD};

	if (!running)
		thread.cycle.off = thread.cycle.woken = now;
	BPF_CORE_READ_INTO(&thread.name, task, comm);
	return add_thread(cpu, at, &thread) ? watched(at) : NULL;
}

// from is the watched thread that led to the task, or NULL for the workload.
static __always_inline struct thread *watch_outsider(struct cpu *cpu, u64 at, bool running, struct thread *from, u64 now)
{
	return watch_at(cpu, at, running, from ? from->distance + 1 : 1, switches_beyond(from), now);
}

// watch_server adds the current task, which serves a request that a thread at some distance sent.
__noinline int watch_server(u32 distance)
{
	struct cpu *cpu = this_cpu();

	if (cpu)
		watch_at(cpu, bpf_get_current_task(), 1, distance + 1, SWITCHES_NEAR, bpf_ktime_get_ns());
	return 0;
}

// leads_to_wakees reports whether those whom a thread wakes are watched. It may be about to wait for them, and only once.
static __always_inline bool leads_to_wakees(struct thread *thread)
{
	return thread && !thread->kernel && thread->distance < MAX_WAKEE_DISTANCE;
}

// leads_on reports whether the waker of a sleep is worth watching. Any program may hand work to an idle kernel thread.
static __always_inline bool leads_on(struct thread *sleeper)
{
	if (!sleeper->kernel || sleeper->cycle.key.flags & WAIT_UNINTERRUPTIBLE)
		return 1;
	return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), flags) & PF_KTHREAD;
}

static __always_inline void note_awaited(struct thread *waker, struct thread *sleeper, u64 now)
{
	if (waker->distance > sleeper->distance) {
		waker->distance = sleeper->distance + 1;
		waker->awaited = now;
		waker->switches_left = switches_beyond(sleeper);
	}
}

// is_forgotten counts a switch, and reports whether it is an outsider's last.
static __always_inline bool is_forgotten(struct thread *thread, u64 now)
{
	return thread->distance && (thread->switches_left-- <= 1 || now > thread->awaited + FORGET_AFTER);
}
