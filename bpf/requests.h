// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Requests on stream sockets, told by the turns that a connection takes and by no protocol.
#pragma once

#include "connections.h"
#include "histogram.h"
#include "threads.h"
#include "totals.h"

struct reply_key { u32 thread; u8 role, bucket, unused[2]; };
struct reply_total { u64 count, latency; };

TABLE(replies_even, struct reply_key, struct reply_total, 4096);
TABLE(replies_odd, struct reply_key, struct reply_total, 4096);

struct reply_event {
	u32 kind, thread;
	u64 arrived, begun, ended;
	u64 role;
};

const struct reply_event *reply_event_type __attribute__((unused));
const enum connection_role *connection_role_type __attribute__((unused));

// One request in 32 ticks is sent to Go for each program and bucket. This holds when each last was.
u64 reply_sent[1 << 10];

static __always_inline void finish_request(struct connection *connection, struct thread *thread, u64 now)
{
	u64 latency = now - connection->begun, arrived = connection->arrived - 1 < connection->begun ? connection->arrived : connection->begun;
	struct reply_key key = {.thread = connection->thread, .role = connection->role, .bucket = latency_bucket(latency)};
	struct reply_total *sum = cut & 1 ? in_table(&replies_odd, &key) : in_table(&replies_even, &key);
	struct cpu *cpu = this_cpu();

	if (sum) { // no other CPU adds under this thread's keys
		sum->count++;
		sum->latency += latency;
	} else if (cpu) {
		cpu->totals.lost[LOST_REPLIES]++;
	}
	// A request that lay unread through a freeze is of its own kind, however soon it was answered.
	u64 unread = (connection->begun - arrived) >> 24;

	if (!unread && !holds_tick(connection->begun, now))
		return;
	u64 kind = key.bucket | key.role << 8 | latency_bucket(unread) << 10;
	u64 *sent = &reply_sent[spread(*(u64 *)thread->name + kind, 10)];

	if ((now - *sent) >> (tick_bits & 63) < 32)
		return;
	struct reply_event event = {EVENT_REPLY, key.thread, arrived, connection->begun, now, key.role};

	*sent = now;
	send(&event, sizeof(event));
}

// socket_used takes the result of a send or receive by a thread of the workload.
static __always_inline void socket_used(struct thread *thread, u64 sock, u32 inode, bool sent, int bytes)
{
	struct connection_set *set = set_of(sock);

	if (!set)
		return;
	struct connection *connection = find_connection(set, sock);
	u64 now = bpf_ktime_get_ns();

	if (!connection || connection->inode != inode) {
		struct cpu *cpu = connection ? NULL : this_cpu();

		connection = connection ?: oldest_way(set);
		if (cpu && connection->begun && inode_of(connection->sock) == connection->inode)
			cpu->totals.lost[LOST_REPLIES]++;
		*connection = (struct connection){.sock = sock, .inode = inode, .role = role_of(sock)};
		any_connection = maybe_connected[spread(sock, 15)] = 1;
	}
	connection->used = now;
	connection->thread = thread->cycle.key.thread;
	if (connection->role == ROLE_NONE)
		return;
	if (bytes > 0 && sent == (connection->role == ROLE_CLIENT)) {
		if (!connection->begun)
			connection->begun = now;
		return;
	}
	if (bytes > 0 && !connection->begun)
		return; // more of a reply
	if (bytes > 0 && connection->begun <= now) {
		finish_request(connection, thread, now);
		connection->answered = 1;
	}
	connection->arrived = connection->begun = 0;
}

// is_retried reports whether a call's result says only that it must be made again.
static __always_inline bool is_retried(s64 result)
{
	return result == -EAGAIN || result == -EINTR || result == -ERESTARTSYS;
}

static __always_inline int on_socket_length(u64 *args, bool sent)
{
	struct sock *sock = (void *)args[0];
	int bytes = args[1], flags = args[2];

	if (is_retried(bytes) || (!sent && flags & (MSG_PEEK | MSG_ERRQUEUE)))
		return 0;
	struct thread *thread = watched(bpf_get_current_task());

	if (thread && !thread->distance)
		socket_used(thread, address(sock), sock->sk_socket->file->f_inode->i_ino, sent, bytes);
	return 0;
}

// These two tracepoints, and that of arrivals, came in 6.3.
SEC("tp_btf/sock_send_length")
int on_socket_send(u64 *args)
{
	return on_socket_length(args, 1);
}

SEC("tp_btf/sock_recv_length")
int on_socket_receive(u64 *args)
{
	return on_socket_length(args, 0);
}

// By system call: 1 if it receives on its first argument, and 2 if it sends.
const volatile u8 call_directions[512];

// Older kernels get this in their place.
SEC("tp_btf/sys_exit")
int on_socket_call(u64 *args)
{
	struct pt_regs___x86 *x86 = (void *)args[0];
	struct pt_regs___arm64 *arm64 = (void *)args[0];
	u64 task = bpf_get_current_task(), call = -1;
	struct thread *thread = watched(task);
	s64 result = args[1];
	u32 descriptor = 0;

	if (!thread || thread->distance || is_retried(result))
		return 0;
	if (bpf_core_field_exists(x86->orig_ax)) {
		call = BPF_CORE_READ(x86, orig_ax);
		descriptor = BPF_CORE_READ(x86, di);
	} else if (bpf_core_field_exists(arm64->syscallno)) {
		call = BPF_CORE_READ(arm64, syscallno);
		descriptor = BPF_CORE_READ(arm64, orig_x0);
	}
	u8 direction = call < sizeof(call_directions) ? call_directions[call] : 0;

	if (!direction)
		return 0;
	struct fdtable *table = BPF_CORE_READ((struct task_struct *)task, files, fdt);
	struct file *file = NULL;

	if (descriptor < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + descriptor);
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	if ((BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFSOCK)
		socket_used(thread, (u64)BPF_CORE_READ((struct file___socket *)file, private_data, sk), BPF_CORE_READ(inode, i_ino), direction == 2, result > 0);
	return 0;
}

// A frozen server receives nothing, so only the arrival shows that its clients wait.
SEC("tp_btf/sk_data_ready")
int on_socket_data(u64 *args)
{
	struct sock *sock = (void *)args[0];
	u64 at = address(sock);

	if (!maybe_connected[spread(at, 15)])
		return 0;
	struct connection_set *set = set_of(at);
	struct connection *connection = set ? find_connection(set, at) : NULL;

	if (!connection || connection->role != ROLE_SERVER || connection->arrived || connection->begun)
		return 0;
	if (connection->inode == (u32)sock->sk_socket->file->f_inode->i_ino)
		connection->arrived = bpf_ktime_get_ns();
	return 0;
}

// is_waiting is run by Go, for a connection whose request has long been open. It forgets one that has
// been closed, or whose data was taken without a receive, as splice does.
SEC("raw_tp")
int is_waiting(u64 *args)
{
	u64 at = args[0];
	struct connection_set *set = set_of(at);
	struct connection *connection = set ? find_connection(set, at) : NULL;

	if (!connection)
		return 0;
	if (inode_of(at) != connection->inode) {
		*connection = (struct connection){};
		return 0;
	}
	if (!connection->begun && !BPF_CORE_READ((struct sock *)at, sk_receive_queue.qlen)) {
		connection->arrived = 0;
		return 0;
	}
	return 1;
}
