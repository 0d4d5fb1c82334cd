// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Exact running, blocked and ready time.
#pragma once

#include "stacks.h"
#include "threads.h"
#include "totals.h"

// The class of a sleep's length grows by one for each factor of 8. The Go side has its twin.
static __always_inline u8 length_class(u64 ns)
{
	return (ns >= 1 << 15) + (ns >= 1 << 18) + (ns >= 1 << 21) + (ns >= 1 << 24);
}

static __always_inline void retire(struct cpu *cpu, struct thread *thread, u64 task, u64 now)
{
	struct cycle_event event = {.kind = EVENT_EXIT, .end = now, .cycle = thread->cycle, .counters = thread->counters};

	__builtin_memcpy(event.name, thread->name, sizeof(event.name));
	if (!send(&event, sizeof(event)))
		cpu->totals.lost[LOST_INTERVALS]++;
	evict(task);
}

static __always_inline void charge(struct cpu *cpu, struct cycle *cycle, u64 now)
{
	u64 slice = cut;

	// Go splits the cycles that cross a cut, and joins the sampled ones to their stacks.
	if (cycle->on >= slice && !cycle->odds) {
		struct cycle_total *sum = cycles_total(slice, &cycle->key);

		if (sum) { // no other CPU adds under this thread's keys
			sum->running += cycle->off - cycle->on;
			sum->blocked += cycle->woken - cycle->off;
			sum->ready += now - cycle->woken;
			sum->peer_busy += cycle->peer_busy;
			sum->count++;
			return;
		}
	}
	struct { u32 kind, unused; u64 end; struct cycle cycle; } event = {EVENT_CYCLE, 0, now, *cycle};

	if (!send(&event, sizeof(event)))
		cpu->totals.lost[LOST_INTERVALS]++;
}

// end_cycle charges a cycle whose thread got a CPU at now, and starts the next.
static __always_inline void end_cycle(struct cpu *cpu, struct cycle *cycle, u64 now)
{
	if (!cycle->off) { // adopted while it was ready
		cycle->off = cycle->woken = cycle->on;
		cycle->key.flags = WAIT_PREEMPTED;
	}
	if (!cycle->woken || cycle->woken > now)
		cycle->woken = now;
	if (cycle->off > now)
		cycle->off = now;
	if (cycle->woken < cycle->off) // woken on its way out
		cycle->woken = cycle->off;
	if (cycle->peer_busy > cycle->woken - cycle->off)
		cycle->peer_busy = cycle->woken - cycle->off;
	cycle->key.length = length_class(cycle->woken - cycle->off);
	charge(cpu, cycle, now);
	*cycle = (struct cycle){.on = now, .key.thread = cycle->key.thread};
}

static __always_inline void arrive(struct cpu *cpu, struct thread *thread, struct task_struct *before, bool before_watched, u64 now)
{
	struct cycle *cycle = &thread->cycle;
	u32 before_id = before->pid;
	bool woke_it = address_irqs_off(cpu, before) == thread->woken_on;

	if (!before_id) {
		cycle->key.ready = READY_WAKING;
	} else if (woke_it && cycle->key.wake == WAKE_TASK) {
		cycle->key.ready = READY_HANDOFF;
	} else {
		// A kernel thread that completed the request is no bystander, though it is no waker.
		bool completer = woke_it && cycle->key.wake >= WAKE_DISK_READ && before->flags & PF_KTHREAD;

		cycle->key.ready = completer ? READY_HANDOFF : READY_QUEUED;
		cycle->key.ahead = before_watched ? PEER_PROCESS | before->tgid : outsider(address_irqs_off(cpu, before), before_id);
	}
	end_cycle(cpu, cycle, now);
}

static __always_inline void leave(void *context, struct cpu *cpu, struct thread *thread, struct task_struct *task, bool preempted, u64 now)
{
	struct cycle *cycle = &thread->cycle;
	// A preempted task may carry a sleeping state.
	u32 state = preempted ? 0 : task_state(task);

	// A kernel may skip a hook. If that was the thread's arrival, its CPU time tells when it came.
	if (cycle->off) {
		u64 ran = task->se.sum_exec_runtime - thread->counters.cpu;

		cycle->key.ready = READY_QUEUED;
		end_cycle(cpu, cycle, ran < now - cycle->off ? now - ran : cycle->off);
	}
	refresh(thread, task);
	if (state & TASK_DEAD) {
		retire(cpu, thread, address_irqs_off(cpu, task), now);
		return;
	}
	cycle->off = now;
	if (!state) {
		cycle->woken = now;
		cycle->key = (struct cycle_key){.thread = cycle->key.thread, .flags = WAIT_PREEMPTED};
		return;
	}
	struct entry entry = task_entry(task);

	cycle->key.flags = sleep_flags(task, state);
	cycle->key.site = (u32)entry.syscall << 16;
	if (entry.syscall >= 0 && entry.argument < 1 << 16)
		cycle->key.site |= entry.argument;
	// An instruction may begin up to 15 bytes before the page that it faults on.
	if (entry.syscall < 0 && entry.ip && thread->code_fault - entry.ip < 16)
		cycle->key.flags |= WAIT_CODE_FAULT;
	sample_stack(context, cpu, cycle);
}

SEC("tp_btf/sched_switch")
int on_switch(u64 *args)
{
	struct task_struct *before = (void *)args[1];
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	struct thread *leaving = watched(address_irqs_off(cpu, before)), *arriving = watched(address_irqs_off(cpu, (void *)args[2]));

	// Clearing all levels also mends an exit hook that was missed.
	cpu->irq_wake = cpu->softirq_wake = cpu->task_wake = cpu->loopback = 0;
	if (!leaving) {
		barrier_var(arriving); // or the compiler would OR the pointers, which the verifier refuses
		if (!arriving)
			return 0;
	}
	u64 now = bpf_ktime_get_ns();

	if (leaving)
		leave(args, cpu, leaving, before, (u8)args[0], now);
	if (arriving)
		arrive(cpu, arriving, before, leaving, now);
	return tally(cpu, now);
}

// This runs in the waker's context, and may come just before the sleeper has left its CPU.
SEC("tp_btf/sched_waking")
int on_waking(u64 *args)
{
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	struct thread *thread = watched(address_irqs_off(cpu, (void *)args[0]));

	if (!thread || thread->cycle.key.flags & WAIT_PREEMPTED)
		return 0;
	struct cycle *cycle = &thread->cycle;
	u64 now = bpf_ktime_get_ns();
	u64 current = bpf_get_current_task();
	u8 wake = cpu->irq_wake ?: cpu->softirq_wake ?: cpu->task_wake ?: WAKE_TASK;

	cycle->woken = thread->busy_since = now;
	cycle->peer_busy = cycle->key.waker = 0;
	cycle->key.wake = wake;
	thread->woken_on = current;
	if (wake != WAKE_TASK)
		return tally(cpu, now);
	struct thread *waker = watched(current);

	if (waker) {
		cycle->key.waker = waker->cycle.key.thread;
		cycle->peer_busy = now - waker->busy_since;
		return tally(cpu, now);
	}
	u32 current_id = bpf_get_current_pid_tgid();

	if (current_id)
		cycle->key.waker = outsider(current, current_id);
	else
		cycle->key.wake = WAKE_INTERRUPT; // an idle CPU wakes nobody of itself
	return tally(cpu, now);
}

// Only x86 has this tracepoint.
SEC("tp_btf/page_fault_user")
int on_fault(u64 *args)
{
	if (!(args[2] & X86_PF_INSTR))
		return 0;
	struct thread *thread = watched(bpf_get_current_task());

	if (thread)
		thread->code_fault = args[0];
	return 0;
}
