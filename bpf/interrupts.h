// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Time in interrupts, and the context that tells a waker from a bystander.
#pragma once

#include "threads.h"

static __always_inline struct cpu *enter_irq(u8 wake)
{
	struct cpu *cpu = this_cpu();

	if (cpu) {
		cpu->irq_wake = wake;
		cpu->irq_since = bpf_ktime_get_ns();
	}
	return cpu;
}

static __always_inline int leave_irq(void)
{
	struct cpu *cpu = this_cpu();

	if (!cpu || !cpu->irq_wake)
		return 0;
	u64 spent = bpf_ktime_get_ns() - cpu->irq_since;
	struct thread *thread = watched(bpf_get_current_task());

	if (cpu->sampled) {
		cpu->totals.sampling += spent;
		if (thread)
			thread->counters.sampling += spent;
	} else {
		cpu->totals.irq += spent;
		if (thread)
			thread->counters.interrupted += spent;
	}
	if (cpu->softirq_wake)
		cpu->softirq_since += spent;
	cpu->irq_wake = cpu->sampled = 0;
	return 0;
}

HOOK(on_irq_entry, irq_handler_entry)
{
	enter_irq(WAKE_INTERRUPT);
	return 0;
}

HOOK(on_irq_exit, irq_handler_exit)
{
	return leave_irq();
}

HOOK(on_timer_entry, hrtimer_expire_entry)
{
	struct hrtimer *timer = (void *)args[0];
	struct cpu *cpu = enter_irq(WAKE_TIMER);

	if (cpu && !cpu->timer_base)
		cpu->timer_base = address(timer->base->cpu_base);
	if (cpu)
		cpu->sleeper = (u64)BPF_CORE_READ((struct hrtimer_sleeper *)timer, task);
	if (!cpu || timer->base->clockid != CLOCK_MONOTONIC)
		return 0;
	s64 late = cpu->irq_since - timer->node.expires;

	// A timer can be set for a time long past, which says nothing of interrupts.
	if (late > 1000000000)
		return 0;
	cpu->totals.timers++;
	if (late > 0)
		cpu->totals.timer_lateness += late;
	return 0;
}

HOOK(on_timer_exit, hrtimer_expire_exit)
{
	return leave_irq();
}

HOOK(on_softirq_raise, softirq_raise)
{
	if ((u32)args[0] != NET_RX_SOFTIRQ)
		return 0;
	struct cpu *cpu = this_cpu();

	if (cpu && !in_hardirq(cpu) && !cpu->softirq_wake)
		cpu->loopback = 1;
	return 0;
}

HOOK(on_softirq_entry, softirq_entry)
{
	struct cpu *cpu = this_cpu();
	u32 vector = args[0];

	if (!cpu)
		return 0;
	cpu->softirq_since = bpf_ktime_get_ns();
	cpu->softirq_vector = vector;
	cpu->softirq_wake = WAKE_INTERRUPT;
	if (vector == TIMER_SOFTIRQ || vector == HRTIMER_SOFTIRQ)
		cpu->softirq_wake = WAKE_TIMER;
	if (vector == NET_RX_SOFTIRQ) {
		// A packet to this machine is delivered on its sender's time.
		cpu->softirq_wake = cpu->loopback ? WAKE_TASK : WAKE_NETWORK;
		cpu->loopback = 0;
	}
	return 0;
}

HOOK(on_softirq_exit, softirq_exit)
{
	struct cpu *cpu = this_cpu();

	if (cpu && cpu->softirq_wake) {
		u64 spent = bpf_ktime_get_ns() - cpu->softirq_since, vector = cpu->softirq_vector;

		barrier_var(vector);
		if (vector < SOFTIRQS)
			cpu->totals.softirq[vector] += spent;
		cpu->softirq_wake = 0;
	}
	return 0;
}
