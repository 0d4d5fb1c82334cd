// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Devices that make no requests, such as dm and md. Their bios are timed, and counted as requests.
#pragma once

#include "block.h"

#define BIO_BITS 12
#define BIO_WAYS 4
// The major of NVMe's multipath devices, which do not announce the end of each bio. Their paths make requests.
#define BLOCK_EXT_MAJOR 259

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct block_device___bio { struct gendisk *bd_disk; };
struct bvec_iter { unsigned int bi_size; };
struct bio { struct block_device___bio *bi_bdev; unsigned int bi_opf; struct bvec_iter bi_iter; };
#pragma clang attribute pop

// Bios come from a slab and can be thousands, so an address has several places to choose from.
struct flight bio_flights[1 << BIO_BITS][BIO_WAYS];

// bio_flight returns the first of a bio's places that holds wanted, or that is free if that is 0; else NULL.
static __always_inline struct flight *bio_flight(u64 bio, u64 wanted)
{
	struct flight *ways = bio_flights[spread(bio, BIO_BITS) % (1 << BIO_BITS)];

#pragma unroll
	for (int i = 0; i < BIO_WAYS; i++)
		if (wanted ? ways[i].request == wanted : !in_flight(&ways[i]))
			return &ways[i];
	return NULL;
}

HOOK(on_bio_queue, block_bio_queue)
{
	struct bio *bio = (void *)args[0];

	if (!bpf_core_field_exists(bio->bi_bdev)) // before 5.12
		return 0;
	struct gendisk *disk = bio->bi_bdev->bd_disk;

	if (disk->queue->mq_ops || disk->major == BLOCK_EXT_MAJOR)
		return 0;
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	u64 id = address(bio), now = bpf_ktime_get_ns(), current = bpf_get_current_task();
	u32 slot = disk_slot(disk), task = bpf_get_current_pid_tgid();
	struct flight *flight = bio_flight(id, id) ?: bio_flight(id, 0);

	if (slot == DISKS || !flight) {
		cpu->totals.lost[LOST_REQUESTS]++;
		return 0;
	}
	if (in_flight(flight)) // it was passed down as it was, and ended there unseen
		change_depth(flight->disk, -1, now);
	*flight = (struct flight){
		.request = id, .issued = now, .disk = slot, .bytes = bio->bi_iter.bi_size, .op = bio->bi_opf & REQ_OP_MASK,
	};
	change_depth(slot, 1, now);
	if (task && !cpu->irq_wake && !cpu->softirq_wake) {
		struct thread *thread = watched(current);

		flight->issuer = thread ? thread->cycle.key.thread : outsider(current, task);
	}
	return 0;
}

HOOK(on_bio_complete, block_bio_complete)
{
	u64 id = address((void *)args[1]);
	struct flight *flight = bio_flight(id, id);
	struct cpu *cpu = this_cpu();

	if (!cpu || !flight || !in_flight(flight))
		return 0;
	u64 now = bpf_ktime_get_ns();

	// A flush is a write with no data until it becomes a request.
	end_flight(cpu, flight, flight->op == REQ_OP_WRITE && !flight->bytes ? REQ_OP_FLUSH : flight->op, 0, now);
	return 0;
}
