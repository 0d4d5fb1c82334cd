// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What a thread is doing to which object, and the state that explains a wait for it.
#pragma once

#include "objects.h"

// These repeat recording.Call, Condition and the Mode bits.
enum { CALL_READ, CALL_WRITE, CALL_SYNC, CALL_COPY_FROM, CALL_COPY_TO, CALL_SUBMIT_READ = 10, CALL_SUBMIT_WRITE, CALL_WRITEBACK, CALL_FAULT, CALL_RECEIVE, CALL_SEND, CALL_EVICT };
enum { CONDITION_EMPTY = 1, CONDITION_FULL, CONDITION_WINDOW, CONDITION_NAGLE, CONDITION_RETRANSMIT, CONDITION_FROZEN, CONDITION_RETRY };
enum { MODE_DIRECT = 1, MODE_SYNC = 2, MODE_APPEND = 4, MODE_NONBLOCK = 8, MODE_NODELAY = 16 };

// A form says where a system call's arguments name its object. Those from FORM_DESCRIPTOR on are counted.
enum form {
	FORM_NONE,
	FORM_WAIT,    // a descriptor first, of a call that only names waits
	FORM_POLL,    // none: it waits for any of several
	FORM_SLEEP,   // none: it waits for a time to pass
	FORM_COLLECT, // none: it submits requests or waits for their ends
	FORM_DESCRIPTOR,
	FORM_STREAM,     // a descriptor first, and the result is in bytes
	FORM_POSITIONED, // the same, and an offset fourth
	FORM_SPLICE,     // the source first and the destination third
	FORM_SENDFILE,   // the destination first and the source second
	FORM_MAP,        // a length second, and a descriptor fifth
	FORM_PATH,
	FORM_PATH_AT, // a folder's descriptor and a path
};

#define CALL_NUMBERS 512
struct call_rule { u8 form, call; };

// Set before loading, since they differ between architectures.
const volatile struct call_rule call_rules[CALL_NUMBERS];
const volatile u32 open_direct, page_bytes;

// tracing is another number for each stretch in which the hooks of calls.h count, and 0 between them.
volatile u32 tracing;

struct caller {
	u64 entered; // 0 outside a system call
	u64 began; // the same, for a call on an object
	u64 refused; // the object of a recent call that told it to try again
	u32 since_refused, descriptor, number, unused;
	u64 object, file, destination, destination_file;
	u64 offset, fetched; // a mapping has its length as its offset
	u64 submitted, faulted; // the files of its last asynchronous request and of its last fault
	u32 tracing;
	u32 sent_on; // the descriptor of its last write
	struct call_rule rule;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, u32);
	__type(value, struct caller);
} callers SEC(".maps");

PER_CPU(sleep_objects, struct object_state, 1);

static __always_inline struct call_rule rule_of(u64 number)
{
	barrier_var(number);
	if (number >= CALL_NUMBERS)
		return (struct call_rule){};
	return (struct call_rule){call_rules[number].form, call_rules[number].call};
}

// current_caller is NULL if nothing is known since the hooks were attached.
static __always_inline struct caller *current_caller(void)
{
	u32 id = bpf_get_current_pid_tgid();
	struct caller *caller = bpf_map_lookup_elem(&callers, &id);

	return caller && tracing && caller->tracing == tracing ? caller : NULL;
}

static __always_inline void describe_tcp(struct object_state *state, struct tcp_sock___o *tcp)
{
	u32 sent = BPF_CORE_READ(tcp, snd_nxt), unsent = BPF_CORE_READ(tcp, write_seq) - sent;
	s32 room = BPF_CORE_READ(tcp, snd_una) + BPF_CORE_READ(tcp, snd_wnd) - sent;
	u32 segment = BPF_CORE_READ(tcp, mss_cache), options = BPF_CORE_READ_BITFIELD_PROBED(tcp, nonagle);

	state->round_trip = BPF_CORE_READ(tcp, srtt_us) >> 3;
	state->retransmits = BPF_CORE_READ(tcp, total_retrans);
	state->mode |= (options & NAGLE_OFF) * MODE_NODELAY;
	if (BPF_CORE_READ(tcp, retrans_out))
		state->condition = CONDITION_RETRANSMIT;
	else if (!unsent)
		return;
	else if (room < (s32)(unsent < segment ? unsent : segment))
		state->condition = CONDITION_WINDOW;
	else if (unsent < segment && !(options & (NAGLE_OFF | NAGLE_CORK)) && BPF_CORE_READ(tcp, packets_out))
		state->condition = CONDITION_NAGLE;
}

// describe fills in the state of an open file. buffer is the condition of a pipe or socket that has no other.
static __always_inline void describe(struct object_state *state, struct file___o *file, u8 buffer)
{
	struct inode___o *inode = BPF_CORE_READ(file, f_inode);
	u32 kind = kind_of(inode), flags = BPF_CORE_READ(file, f_flags);

	state->described = 1;
	state->mode = (flags & open_direct) / open_direct * MODE_DIRECT | (flags & OPEN_DSYNC) / OPEN_DSYNC * MODE_SYNC |
		      (flags & OPEN_APPEND) / OPEN_APPEND * MODE_APPEND | (flags & OPEN_NONBLOCK) / OPEN_NONBLOCK * MODE_NONBLOCK;
	if (kind == KIND_PIPE) {
		struct pipe_inode_info___o *pipe = BPF_CORE_READ(file, private_data);

		state->condition = buffer;
		state->size = (u64)BPF_CORE_READ(pipe, max_usage) * page_bytes;
	} else if (kind == KIND_SOCKET) {
		struct sock___o *sock = sock_of(file);

		state->condition = buffer;
		state->size = BPF_CORE_READ(sock, sk_sndbuf);
		if (is_tcp(sock))
			describe_tcp(state, (void *)sock);
	} else {
		state->size = BPF_CORE_READ(inode, i_size);
		if (BPF_CORE_READ(inode, i_sb, s_writers.frozen))
			state->condition = CONDITION_FROZEN;
	}
}

static __always_inline bool is_stored(struct file___o *file)
{
	u32 kind = kind_of(BPF_CORE_READ(file, f_inode));

	return kind == KIND_FILE || kind == KIND_BLOCK;
}

// find_sleep_object fills sleep_objects for the current task. site and flags are as in its cycle_key.
__noinline int find_sleep_object(u32 site, u32 flags)
{
	u32 zero = 0;
	struct object_state *state = bpf_map_lookup_elem(&sleep_objects, &zero);
	struct caller *caller = current_caller();
	struct call_rule rule = rule_of(knows_entries() ? site >> 16 : CALL_NUMBERS);
	struct file___o *file = NULL;

	if (!state)
		return 0;
	*state = (struct object_state){};
	if (caller && caller->began) {
		rule = caller->rule;
		// A copy waits for the disk at its source if that is a file, and for a buffer at the end that is none.
		if (caller->destination && is_stored((void *)caller->file) != !!(flags & WAIT_UNINTERRUPTIBLE)) {
			rule.call = CALL_WRITE;
			file = (void *)caller->destination_file;
		} else {
			file = (void *)caller->file;
			state->key = caller->object;
		}
	} else if (rule.form == FORM_WAIT || (rule.form >= FORM_DESCRIPTOR && rule.form <= FORM_POSITIONED)) {
		file = file_at(site & 0xffff);
	} else if (!caller) {
		return 0;
	} else if (rule.form == FORM_SLEEP || (rule.form == FORM_POLL && !(site & 0xffff))) {
		state->key = caller->refused;
		state->condition = CONDITION_RETRY;
	} else if (rule.form == FORM_POLL) {
		file = file_at(caller->sent_on);
	} else if (rule.form == FORM_COLLECT) {
		state->key = caller->submitted;
	} else if (site >> 31 && flags & WAIT_IO) {
		state->key = caller->faulted;
		state->faulted = 1;
	}
	if (!file)
		return 0;
	bool reads = rule.call == CALL_READ || rule.call == CALL_RECEIVE || rule.call == CALL_COPY_FROM;
	bool for_buffer = rule.form >= FORM_DESCRIPTOR && !(flags & WAIT_UNINTERRUPTIBLE);

	describe(state, file, !for_buffer ? 0 : reads ? CONDITION_EMPTY : CONDITION_FULL);
	// Which of its descriptors a poll waits for is not known, unless the last that it wrote to holds that data back.
	if (!state->key && (rule.form != FORM_POLL || state->condition == CONDITION_NAGLE))
		state->key = identify(file);
	return 0;
}

// object_of_sleep tells what the current task is about to wait for. Interrupts must be off.
static __always_inline void object_of_sleep(struct object_state *to, struct cycle_key *sleep)
{
	u32 zero = 0;

	find_sleep_object(sleep->site, sleep->flags);
	struct object_state *found = bpf_map_lookup_elem(&sleep_objects, &zero);

	if (found)
		*to = *found;
}
