// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Block requests of every disk: who issued them, their size and latency, and each disk's busy time.
#pragma once

#include "outsiders.h"
#include "totals.h"

#define DISKS 256
#define FLIGHTS (1 << 14)

struct flight {
	u64 request;
	u64 issued; // 0 while it waits in a scheduler
	u64 submitted; // by a watched kernel thread; else 0
	u32 issuer, bytes;
	u32 disk, op; // only a bio needs its op kept
};

struct disk disks[DISKS];
// A queue's requests lie side by side, so their addresses rarely collide, and no lock is needed.
struct flight flights[FLIGHTS];

static __always_inline struct flight *flight_of(u64 request)
{
	return &flights[(request >> 8) % FLIGHTS];
}

// in_flight is false for a request of an earlier window, whose end was not seen.
static __always_inline bool in_flight(struct flight *flight)
{
	return flight->issued > opened;
}

// disk_slot returns DISKS if there is no room.
static __always_inline u32 disk_slot(struct gendisk *disk)
{
	u32 device = disk->major << 20 | disk->first_minor, first = spread(device, 8);

	for (u32 i = 0; i < 16; i++) {
		u32 slot = (first + i) % DISKS;

		if (disks[slot].device == device)
			return slot;
		if (!disks[slot].device) {
			disks[slot].device = device;
			// A path of an NVMe multipath device has a name, and no number in sysfs to find it by.
			bpf_core_read(disks[slot].name, sizeof(disks[slot].name), &disk->disk_name);
			return slot;
		}
	}
	return DISKS;
}

static __always_inline void change_depth(u32 slot, s32 change, u64 now)
{
	struct disk *disk = &disks[slot % DISKS];
	s64 passed = now - disk->changed;

	if (passed > 0) {
		disk->changed = now;
		if (disk->depth > 0)
			disk->busy += passed;
	}
	__sync_fetch_and_add(&disk->depth, change);
}

// claim gives a request its slot, in the name of the current task.
static __always_inline void claim(struct cpu *cpu, struct flight *flight, u64 request)
{
	if (in_flight(flight)) {
		change_depth(flight->disk, -1, bpf_ktime_get_ns());
		cpu->totals.lost[LOST_REQUESTS]++;
	}
	u64 current = bpf_get_current_task();
	struct thread *thread = watched(current);

	*flight = (struct flight){.request = request};
	if (cpu->irq_wake || cpu->softirq_wake)
		return;
	u32 id = bpf_get_current_pid_tgid();

	if (!thread && id && *submitter_slot(PEER_OUTSIDER | id) == (PEER_OUTSIDER | id)) {
		*submitter_slot(PEER_OUTSIDER | id) = 0;
		if (BPF_CORE_READ((struct task_struct *)current, flags) & PF_KTHREAD)
			thread = watch_outsider(cpu, current, 1, NULL, bpf_ktime_get_ns());
	}
	if (thread) {
		flight->issuer = thread->cycle.key.thread;
		if (thread->kernel)
			flight->submitted = bpf_ktime_get_ns();
	} else if (id) {
		flight->issuer = outsider(current, id);
	}
}

// The queue came before the request until 5.11.
static __always_inline struct request *request_in(u64 *args)
{
	u64 request;

	if (request_argument)
		asm volatile("%0 = *(u64 *)(%1 + 8)" : "=r"(request) : "r"(args));
	else
		request = args[0];
	return (void *)request;
}

// A queued request is often issued by a kernel worker, so its owner is noted here.
HOOK(on_request_insert, block_rq_insert)
{
	u64 request = address(request_in(args));
	struct cpu *cpu = this_cpu();

	if (cpu)
		claim(cpu, flight_of(request), request);
	return 0;
}

HOOK(on_request_issue, block_rq_issue)
{
	struct request *rq = request_in(args);
	struct gendisk *disk = request_disk(rq);
	u64 request = address(rq);
	struct flight *flight = flight_of(request);
	struct cpu *cpu = this_cpu();

	if (!cpu || !disk)
		return 0;
	u64 now = bpf_ktime_get_ns();
	u32 slot = disk_slot(disk);

	if (slot == DISKS) {
		cpu->totals.lost[LOST_REQUESTS]++;
		return 0;
	}
	if (flight->request != request || flight->issued)
		claim(cpu, flight, request);
	flight->disk = slot;
	flight->bytes = rq->__data_len;
	flight->issued = now;
	change_depth(slot, 1, now);
	return 0;
}

// A request that the driver hands back will be issued again.
HOOK(on_request_requeue, block_rq_requeue)
{
	u64 request = address(request_in(args));
	struct flight *flight = flight_of(request);

	if (flight->request == request && in_flight(flight)) {
		flight->issued = 0;
		change_depth(flight->disk, -1, bpf_ktime_get_ns());
	}
	return 0;
}

static __always_inline u8 log2_of(u64 value)
{
	u64 log = 0;

#pragma unroll
	for (int step = 32; step; step /= 2) {
		// Without a branch, which would multiply the verifier's work.
		u64 high = value >> step;

		asm volatile("%0 = -%0" : "+r"(high));
		u64 shift = (high >> 63) * step;

		value >>= shift;
		log += shift;
	}
	return log;
}

// end_flight counts a request or a bio that waited for so long before it was issued.
static __always_inline void end_flight(struct cpu *cpu, struct flight *flight, u32 op, u64 queued, u64 now)
{
	u64 latency = now - flight->issued;
	struct request_key key = {
		.disk = flight->disk,
		.issuer = flight->issuer,
		.op = op <= REQ_OP_FLUSH ? op : op == zone_append_op() ? REQ_OP_WRITE : REQ_OP_FLUSH + 1,
		.size_class = log2_of(flight->bytes),
		.latency_class = log2_of(queued + latency),
	};
	struct request_total *sum = requests_total(cut, &key);

	if (sum) {
		__sync_fetch_and_add(&sum->count, 1);
		__sync_fetch_and_add(&sum->bytes, flight->bytes);
		__sync_fetch_and_add(&sum->latency, latency);
		if (queued) // the compiler turns the addition of a constant 0 into an instruction that 5.10 lacks
			__sync_fetch_and_add(&sum->queued, queued);
	} else {
		cpu->totals.lost[LOST_REQUESTS]++;
	}
	change_depth(flight->disk, -1, now);
	flight->request = flight->issued = 0;
}

HOOK(on_request_complete, block_rq_complete)
{
	struct request *rq = (void *)args[0];
	u64 request = address(rq);
	struct flight *flight = flight_of(request);
	struct cpu *cpu = this_cpu();
	u32 op = rq->cmd_flags & REQ_OP_MASK, left = rq->__data_len;

	if (!cpu)
		return 0;
	// Wake-ups that follow are the disk's doing. A write with no data carries a flush.
	// The lowest bit of any op is its direction, a passthrough command's too.
	u8 wake = WAKE_DISK_READ + (left || op == REQ_OP_READ ? op & 1 : REQ_OP_FLUSH);

	if (cpu->irq_wake)
		cpu->irq_wake = wake;
	else if (cpu->softirq_wake)
		cpu->softirq_wake = wake;
	else if (BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), flags) & PF_KTHREAD)
		cpu->task_wake = wake;

	cpu->submitted = cpu->submitter = 0;
	if (flight->request != request || !in_flight(flight) || (u32)args[2] < left)
		return 0;
	cpu->submitted = flight->submitted;
	cpu->submitter = flight->issuer;
	// The requests that one interrupt completes share its reading of the clock.
	u64 now = cpu->irq_wake ? cpu->irq_since : cpu->softirq_wake ? cpu->softirq_since : 0;

	if (now <= flight->issued)
		now = bpf_ktime_get_ns();
	// A request is stamped when it is made, unless the disk has neither statistics nor a scheduler.
	u64 made = rq->start_time_ns;

	end_flight(cpu, flight, op, made && made < flight->issued ? flight->issued - made : 0, now);
	return 0;
}
