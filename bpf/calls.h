// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The workload's calls on each object: their number, bytes and times. These hooks slow every system
// call of the machine, so Go attaches them only for as much of the time as their cost allows.
#pragma once

#include "histogram.h"
#include "object_states.h"
#include "sockets.h"
#include "threads.h"

struct call_key { u64 object; u32 process, call; };
struct call_latency_key { u64 object; u32 call, bucket; };

struct call_total {
	u64 count, bytes, time, longest, missed, fetched, sequential;
	struct object_state state; // at the first of them
};

#define CALL_HOOK(name, tracepoint) TIMED_HOOK(name, tracepoint, call_hooks)

struct call_counts {
	u64 lost;
	u64 slice, quota_ends; // the CPU's time in these hooks at which that slice's quota is used up
};

// Once they have taken call_quota of a CPU's time in a slice, all counting stops until Go starts it again.
volatile u64 call_quota, calls_stopped;

struct system_call_key { u32 process; u16 number, error; };
struct system_call_total { u64 count, time; };

TABLE(system_calls_even, struct system_call_key, struct system_call_total, 4096);
TABLE(system_calls_odd, struct system_call_key, struct system_call_total, 4096);
TABLE(calls_even, struct call_key, struct call_total, 8192);
TABLE(calls_odd, struct call_key, struct call_total, 8192);
TABLE(call_latencies_even, struct call_latency_key, u64, 4096);
TABLE(call_latencies_odd, struct call_latency_key, u64, 4096);
PER_CPU(call_counts, struct call_counts, 1);

static __always_inline struct call_counts *these_counts(void)
{
	u32 zero = 0;

	return bpf_map_lookup_elem(&call_counts, &zero);
}

// workload_caller is NULL unless the call is wanted and the current task is of the workload.
static __always_inline struct caller *workload_caller(bool wanted)
{
	static const struct caller fresh;
	struct thread *thread = wanted && tracing ? watched(bpf_get_current_task()) : NULL;

	if (!thread || thread->distance)
		return NULL;
	struct call_counts *counts = these_counts();
	struct cpu *cpu = this_cpu();

	if (!counts || !cpu)
		return NULL;
	if (counts->slice != cut) {
		counts->slice = cut;
		counts->quota_ends = cpu->totals.call_hooks + call_quota;
	}
	if (cpu->totals.call_hooks > counts->quota_ends) {
		calls_stopped = bpf_ktime_get_ns();
		tracing = 0;
		return NULL;
	}
	struct caller *caller = current_caller();
	u32 id = bpf_get_current_pid_tgid();

	if (caller)
		return caller;
	bpf_map_update_elem(&callers, &id, &fresh, BPF_ANY);
	caller = bpf_map_lookup_elem(&callers, &id);
	if (caller)
		caller->tracing = tracing;
	return caller;
}

// entry_in finds an entry, and adds it if need be. It is NULL if the table is full.
static __always_inline void *entry_in(void *table, void *key)
{
	static const struct call_total zero; // the largest kind of entry
	void *found = bpf_map_lookup_elem(table, key);

	if (found)
		return found;
	bpf_map_update_elem(table, key, &zero, BPF_NOEXIST);
	if ((found = bpf_map_lookup_elem(table, key)))
		return found;
	struct call_counts *counts = these_counts();

	if (counts)
		counts->lost++;
	return NULL;
}

static __always_inline u32 this_process(void)
{
	return PEER_PROCESS | bpf_get_current_pid_tgid() >> 32;
}

// count_call adds one call under a key, and returns its sums for the rest to be added. file may be NULL.
static __always_inline struct call_total *count_call(struct call_key *key, struct file___o *file, u64 bytes)
{
	struct call_total *total = entry_in(cut & 1 ? (void *)&calls_odd : &calls_even, key);

	if (!total)
		return NULL;
	if (file && !total->state.described)
		describe(&total->state, file, 0);
	__sync_fetch_and_add(&total->count, 1);
	if (bytes) // as in end_flight
		__sync_fetch_and_add(&total->bytes, bytes);
	return total;
}

static __always_inline void count_position(struct call_total *total, u64 object, u64 offset, u64 bytes)
{
	struct known_object *known = bpf_map_lookup_elem(&known_objects, &object);

	if (!known)
		return;
	if (!offset || known->next_offset == offset)
		__sync_fetch_and_add(&total->sequential, 1);
	known->next_offset = offset + bytes;
}

static __always_inline u64 fetched_so_far(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	return bpf_core_field_exists(task->ioac.read_bytes) ? BPF_CORE_READ(task, ioac.read_bytes) : 0;
}

enum { PROT_READ = 1, MAP_ANONYMOUS = 0x20, MAP_DENYWRITE = 0x800 };

// The object is found on entry, since the call may close, rename or delete it.
CALL_HOOK(on_call_entry, sys_enter)
{
	struct call_rule rule = rule_of(args[1]);
	struct caller *caller = workload_caller(1);

	if (!caller)
		return 0;
	struct arguments given = arguments_of((void *)args[0]);

	caller->began = caller->file = caller->destination = 0;
	caller->descriptor = given.first;
	caller->number = args[1] | (given.number < 0) * COMPAT_CALL;
	caller->rule = given.number < 0 ? (struct call_rule){} : rule;
	if (given.number < 0 || rule.form < FORM_DESCRIPTOR) {
		caller->entered = bpf_ktime_get_ns();
		return 0;
	}
	if (rule.form == FORM_MAP) {
		// Only the loader asks for MAP_DENYWRITE.
		bool to_read = given.third == PROT_READ && !(given.fourth & (MAP_ANONYMOUS | MAP_DENYWRITE));

		caller->file = to_read ? (u64)file_at(given.fifth) : 0;
		caller->object = to_read ? identify((void *)caller->file) : 0;
		caller->offset = given.second;
	} else if (rule.form >= FORM_PATH) {
		caller->object = identify_path(rule.form == FORM_PATH ? CURRENT_FOLDER : given.first, rule.form == FORM_PATH ? given.first : given.second);
	} else {
		struct file___o *file = file_at(rule.form == FORM_SENDFILE ? given.second : given.first);

		caller->file = (u64)file;
		caller->object = identify(file);
		caller->offset = rule.form == FORM_POSITIONED ? given.fourth : BPF_CORE_READ(file, f_pos);
		if (rule.call == CALL_WRITE || rule.call == CALL_SEND)
			caller->sent_on = given.first;
		if (rule.form >= FORM_SPLICE) {
			file = file_at(rule.form == FORM_SENDFILE ? given.first : given.third);
			caller->destination_file = (u64)file;
			caller->destination = identify(file);
		}
	}
	caller->fetched = fetched_so_far();
	caller->entered = bpf_ktime_get_ns();
	if (caller->object)
		caller->began = caller->entered;
	return 0;
}

// count_end adds the current call at its source or at its destination.
__noinline int count_end(u64 time, u64 bytes, u32 at_destination)
{
	struct caller *caller = current_caller();

	if (!caller)
		return 0;
	struct file___o *file = (void *)(at_destination ? caller->destination_file : caller->file);
	struct call_key key = {at_destination ? caller->destination : caller->object, this_process(), at_destination ? CALL_COPY_TO : caller->rule.call};
	struct call_latency_key class = {key.object, key.call, latency_bucket(time)};
	u64 *like = entry_in(cut & 1 ? (void *)&call_latencies_odd : &call_latencies_even, &class);

	if (like)
		__sync_fetch_and_add(like, 1);
	struct call_total *total = count_call(&key, file, bytes);

	if (!total)
		return 0;
	__sync_fetch_and_add(&total->time, time);
	if (time > total->longest)
		total->longest = time;
	u64 fetched = fetched_so_far() - caller->fetched;

	if (fetched && !at_destination) {
		__sync_fetch_and_add(&total->missed, 1);
		__sync_fetch_and_add(&total->fetched, fetched);
	}
	if (key.call <= CALL_WRITE && is_stored(file))
		count_position(total, key.object, caller->offset, bytes);
	return 0;
}

enum { EACCES = 13, EBUSY = 16, EEXIST = 17, ECONNREFUSED = 111, LARGEST_ERROR = 4095 };

// A sleep is a retry only if so few calls lie between it and the one that was refused.
#define RETRY_WITHIN 16

// count_system_call takes the current task's call as it returns.
__noinline int count_system_call(u64 time, u32 error)
{
	struct caller *caller = current_caller();

	if (!caller)
		return 0;
	struct system_call_key key = {this_process(), caller->number, error};
	struct system_call_total *total = entry_in(cut & 1 ? (void *)&system_calls_odd : &system_calls_even, &key);
	u8 form = caller->rule.form;

	if (total) {
		__sync_fetch_and_add(&total->count, 1);
		__sync_fetch_and_add(&total->time, time);
	}
	if (form == FORM_SLEEP || form == FORM_POLL || ++caller->since_refused > RETRY_WITHIN)
		caller->refused = 0;
	if (error == EAGAIN || error == EBUSY || error == ECONNREFUSED || error == EEXIST || (error == EACCES && form == FORM_WAIT)) {
		caller->refused = caller->began ? caller->object : form == FORM_WAIT ? identify(file_at(caller->descriptor)) : 0;
		caller->since_refused = 0;
	}
	return 0;
}

CALL_HOOK(on_call_exit, sys_exit)
{
	if (!tracing || !watched(bpf_get_current_task()))
		return 0;
	struct caller *caller = current_caller();

	if (!caller || !caller->entered)
		return 0;
	u64 time = bpf_ktime_get_ns() - caller->entered;
	s64 result = args[1];

	caller->entered = 0;
	count_system_call(time, result < 0 && result >= -LARGEST_ERROR ? -result : 0);
	if (!caller->began)
		return 0;
	u64 bytes = result > 0 && caller->rule.form >= FORM_STREAM && caller->rule.form <= FORM_SENDFILE ? result : 0;

	if (result > 0 && caller->rule.form == FORM_MAP)
		bytes = caller->offset;
	caller->began = 0;
	count_end(time, bytes, 0);
	if (caller->destination)
		count_end(time, bytes, 1);
	return 0;
}

// A direct request by AIO or io_uring. The tracepoint came in 6.4.
CALL_HOOK(on_direct_request, iomap_dio_rw_begin)
{
	struct kiocb___o *request = (void *)args[0];
	struct iov_iter___o *data = (void *)args[1];
	struct caller *caller = workload_caller(BPF_CORE_READ(request, ki_complete));

	if (!caller)
		return 0;
	struct file___o *file = BPF_CORE_READ(request, ki_filp);
	u64 bytes = BPF_CORE_READ(data, count);
	struct call_key key = {identify(file), this_process(), BPF_CORE_READ(data, data_source) ? CALL_SUBMIT_WRITE : CALL_SUBMIT_READ};
	struct call_total *total = count_call(&key, file, bytes);

	caller->submitted = key.object;
	if (total)
		count_position(total, key.object, BPF_CORE_READ(request, ki_pos), bytes);
	return 0;
}

// A fault on a mapped file that the pages mapped around an earlier one did not spare. The tracepoint came in 6.11.
CALL_HOOK(on_file_fault, mm_filemap_fault)
{
	struct caller *caller = workload_caller(1);

	if (!caller)
		return 0;
	u64 entry = first_name(BPF_CORE_READ((struct address_space___o *)args[0], host));
	struct call_key key = {entry ? identify_entry(entry) : OBJECT_FILE, this_process(), CALL_FAULT};

	caller->faulted = key.object;
	count_call(&key, NULL, 0);
	return 0;
}

// Pages that the kernel's flusher wrote, of a file that is known.
CALL_HOOK(on_writeback, writeback_single_inode)
{
	s64 pages = args[2] - BPF_CORE_READ((struct writeback_control___o *)args[1], nr_to_write);
	struct dentry___o *dentry = (void *)first_name((void *)args[0]);

	if (pages <= 0 || !dentry)
		return 0;
	struct call_key key = {.object = key_of(dentry), .call = CALL_WRITEBACK};

	if (is_known(key.object))
		count_call(&key, NULL, pages * page_bytes);
	return 0;
}

// A page of a known file leaves the cache, in the name of whichever task has it do so.
CALL_HOOK(on_eviction, mm_filemap_delete_from_page_cache)
{
	struct folio___o *folio = (void *)args[0];
	struct address_space___o *mapping;

	if (bpf_core_field_exists(folio->mapping))
		mapping = BPF_CORE_READ(folio, mapping);
	else
		mapping = BPF_CORE_READ((struct page___o *)folio, mapping);
	struct dentry___o *dentry = (void *)first_name(BPF_CORE_READ(mapping, host));

	if (!dentry)
		return 0;
	struct call_key key = {.object = key_of(dentry), .call = CALL_EVICT};
	u64 task = bpf_get_current_task();
	struct thread *thread = watched(task);

	if (!is_known(key.object))
		return 0;
	key.process = thread && !thread->distance ? this_process() : outsider(task, bpf_get_current_pid_tgid());
	count_call(&key, NULL, 0);
	return 0;
}
