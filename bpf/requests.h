// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Requests on stream sockets, told by the turns that a connection takes and by no protocol. All are counted,
// and those that hold a tick are sent to Go whole.
#pragma once

#include "connections.h"
#include "histogram.h"
#include "outsiders.h"
#include "totals.h"

struct reply_key { u64 server; u32 thread; u8 role, bucket, unused[2]; };
struct reply_total { u64 count, latency, first; };

TABLE(replies_even, struct reply_key, struct reply_total, 4096);
TABLE(replies_odd, struct reply_key, struct reply_total, 4096);

struct request_event {
	u32 kind, finisher;
	u64 ended;
	struct connection connection;
	u32 round_trip; // the shortest, in microseconds
	u16 family, port; // the client's
	u8 address[16];
};

// Where there are too many requests to send, only one connection in 1 << thin_bits is followed in a slice. Go has the twin.
volatile u32 thin_bits;

static __always_inline bool is_sampled(u32 id, u64 length)
{
	u32 bits = thin_bits & 31;

	return length >> ((tick_bits + bits + 2) & 63) || !(spread(id ^ cut, 32) & ((1U << bits) - 1));
}

// A byte is set for the port, or the hash of the path, of each server that is watched. Only their arrivals are noted.
u8 served[1 << 16];

static __always_inline u8 *served_mark(u64 sock)
{
	u64 place = is_local(sock) ? spread(UNIX(sock, addr), 16) : SOCK(sock, __sk_common.skc_num);

	barrier_var(place);
	return &served[place & 0xffff];
}

static __always_inline void describe_ends(struct request_event *event)
{
	u64 sock = event->connection.sock;

	event->family = SOCK(sock, __sk_common.skc_family);
	if (event->family == AF_UNIX)
		return;
	event->round_trip = TCP(sock, rtt_min.s[0].v);
	if (event->connection.role == ROLE_CLIENT) {
		event->port = SOCK(sock, __sk_common.skc_num);
		return;
	}
	event->port = __builtin_bswap16(SOCK(sock, __sk_common.skc_dport));
	if (event->family == AF_INET)
		*(u32 *)event->address = SOCK(sock, __sk_common.skc_daddr);
	else if (bpf_core_field_exists(((struct sock *)sock)->__sk_common.skc_v6_daddr))
		BPF_CORE_READ_INTO(&event->address, (struct sock *)sock, __sk_common.skc_v6_daddr);
}

// report sends a connection's open request as one that began and ended at some times, if Go needs it.
static __always_inline void report(struct connection *connection, u64 began, u64 ended, u32 finisher, u16 flags)
{
	// Spans give way to the events that the totals depend on.
	if (began >= ended || !(began < cut || holds_tick(began, ended)) || !is_sampled(connection->id, ended - began) ||
	    bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > ring_bytes / 2) {
		if (!(flags & REQUEST_UNCOUNTED))
			return;
		flags |= REQUEST_UNSAMPLED;
	}
	struct request_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
	struct cpu *cpu = this_cpu();

	if (!event) {
		if (cpu && flags & REQUEST_UNCOUNTED)
			cpu->totals.lost[LOST_REPLIES]++;
		return;
	}
	*event = (struct request_event){EVENT_REQUEST, finisher, ended, *connection};
	event->connection.began = began;
	event->connection.flags = flags;
	describe_ends(event);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

static __always_inline void forget_request(struct connection *connection)
{
	connection->began = connection->taken = connection->next = connection->turns = 0;
	connection->flags &= REQUEST_FIRST;
}

// abandon ends a request that got no reply. Nobody has waited for it since its client left, as one that says goodbye does at once.
static __always_inline void abandon(struct connection *connection, u64 now)
{
	u64 ended = !connection->left ? now : connection->left > cut ? connection->left : cut + 1;

	if (connection->began && connection->turns < ONE_WAY_TURNS)
		report(connection, connection->began, ended, connection->thread, connection->flags | REQUEST_UNANSWERED);
	forget_request(connection);
}

// add_reply reports whether the totals had room.
static __always_inline bool add_reply(u64 server, struct thread *thread, u8 role, u64 latency, bool first)
{
	struct reply_key key = {server, thread->cycle.key.thread, role, latency_bucket(latency)};
	struct reply_total *sum = cut & 1 ? in_table(&replies_odd, &key) : in_table(&replies_even, &key);

	if (sum) { // no other CPU adds under this thread's keys
		sum->count++;
		sum->latency += latency;
		sum->first += first;
	}
	return sum;
}

static __always_inline void finish(struct connection *connection, struct thread *thread, u64 ended)
{
	u64 began = connection->began, latency = ended > began ? ended - began : 0;
	u32 finisher = thread->cycle.key.thread;
	u16 flags = connection->flags;

	if (!add_reply(connection->server, thread, connection->role, latency, flags & REQUEST_FIRST))
		flags |= REQUEST_UNCOUNTED;
	// It was read before the window. A thread that replies, and has read nothing in the window, has held it.
	if (flags & REQUEST_EARLIER && opened && connection->role == ROLE_SERVER && thread->read_in != (u16)window) {
		connection->thread = finisher;
		flags &= ~REQUEST_PARKED;
	} else if (connection->thread != finisher || (connection->role == ROLE_SERVER && connection->reads != thread->reads))
		flags |= REQUEST_PARKED;
	if (thread->last_wake == WAKE_TIMER)
		flags |= REQUEST_AFTER_TIMER;
	report(connection, began, began + latency, finisher, flags);
	connection->flags = 0;
	forget_request(connection);
}

// A request that comes in several parts counts from its last, since the time before that is the client's.
static __always_inline void server_received(struct connection *connection, struct thread *thread, u64 now)
{
	if (connection->taken && !connection->next)
		return; // more of what had arrived
	if (connection->taken) {
		connection->began = connection->next;
		connection->flags &= REQUEST_FIRST;
		connection->turns += connection->turns < ONE_WAY_TURNS;
	} else if (!connection->began) {
		connection->began = now;
	}
	connection->next = 0;
	connection->taken = now;
	connection->thread = thread->cycle.key.thread;
	connection->reads = ++thread->reads;
	thread->read_in = window;
}

static __always_inline void server_sent(struct connection *connection, struct thread *thread, u64 sent)
{
	u64 next = connection->next;

	if (!connection->taken)
		return; // more of a reply
	finish(connection, thread, sent);
	// A client on this machine may have sent its next request before the send of this reply returned.
	if (next && has_unread(connection->sock))
		connection->began = next;
}

static __always_inline void client_sent(struct connection *connection, struct thread *thread, u64 sent)
{
	if (connection->began && connection->taken && connection->taken < sent)
		return; // the reply is there to be read
	if (connection->began)
		connection->turns += connection->turns < ONE_WAY_TURNS;
	else if (connection->taken < sent)
		connection->taken = 0;
	connection->began = sent;
	connection->flags &= REQUEST_FIRST;
	connection->thread = thread->cycle.key.thread;
}

// slept_past reports whether a client let a reply lie while it slept on a timer. That time is its own, and not the call's.
static __always_inline bool slept_past(struct connection *connection, struct thread *thread)
{
	return connection->taken && connection->taken < thread->cycle.on && thread->last_wake == WAKE_TIMER;
}

// follow_server watches the current task if it serves a request that is followed, and reports whether it is watched now.
static __always_inline bool follow_server(u64 sock, u32 inode)
{
	struct connection *connection = current_connection(sock, inode);

	if (!connection || !connection->began || connection->role != ROLE_SERVER)
		return 0;
	watch_server(connection->distance);
	if (watched(bpf_get_current_task()))
		return 1;
	forget_request(connection);
	rest(connection);
	return 0;
}

// socket_used takes the result of a send or receive by the current task.
__noinline int socket_used(u64 sock, u32 inode, u32 sent, s32 bytes)
{
	struct thread *thread = watched(bpf_get_current_task());

	if (!inode || !thread)
		return 0;
	struct connection *connection = current_connection(sock, inode);
	u64 now = bpf_ktime_get_ns();
	// A send to this machine delivers its data, and may lose the CPU to the receiver, before it returns.
	u64 delivered = thread->delivered ?: now;

	thread->delivered = 0;
	if (!connection) {
		struct connection *earlier = find_connection(sock);
		u32 was_known = earlier ? earlier->inode : 0;

		connection = new_connection(sock, inode);
		if (!connection || connection->role == ROLE_NONE)
			return 0;
		// No survey shows a request that is open in the Unix domain, but a window that begins with its reply does.
		if (was_known == inode && is_local(sock) && (connection->role == ROLE_SERVER) == !!sent) {
			connection->began = opened;
			connection->taken = sent ? opened : 0;
			connection->thread = thread->cycle.key.thread;
			connection->reads = thread->reads;
		}
		// Its arrival was not seen, and TCP's own stamp tells if that was long ago.
		if (connection->role == ROLE_SERVER && !sent && bytes > 0 && !is_local(sock) && (u32)bpf_jiffies64() - last_received(sock) > 1)
			connection->began = ago(last_received(sock) + 1, now);
	}
	connection->used = now;
	if (connection->role == ROLE_SERVER && bytes > 0) {
		if (sent) {
			server_sent(connection, thread, delivered > connection->taken ? delivered : now);
		} else {
			if (!connection->thread)
				*served_mark(sock) = 1;
			server_received(connection, thread, now);
		}
	} else if (connection->role == ROLE_CLIENT && bytes > 0) {
		if (sent)
			client_sent(connection, thread, delivered);
		else if (connection->began)
			finish(connection, thread, slept_past(connection, thread) ? connection->taken : now);
	} else if (bytes < 0 || connection->role == ROLE_CLIENT || !connection->taken) { // a server may still answer a client that has shut its half down
		abandon(connection, now);
	}
	rest(connection);
	return 0;
}

// data_arrived takes a socket that has just got data, in whatever context delivered it.
__noinline int data_arrived(u64 sock, u32 inode, u32 may_serve)
{
	struct cpu *cpu = this_cpu();
	struct thread *sender = cpu && wake_kind(cpu) == WAKE_TASK ? watched(bpf_get_current_task()) : NULL;
	struct connection *connection = current_connection(sock, inode);

	if (!sender && !connection && !(may_serve && *served_mark(sock)))
		return 0;
	u64 now = bpf_ktime_get_ns();

	if (sender && !sender->delivered)
		sender->delivered = now;
	if (!connection && may_serve && role_of(sock) == ROLE_SERVER) {
		connection = new_connection(sock, inode);
		if (connection && !inode)
			connection->flags |= REQUEST_UNACCEPTED;
	}
	if (!connection)
		return 0;
	if (connection->role == ROLE_CLIENT) {
		// It may come before the send of its request has returned.
		if (!connection->taken || !connection->began)
			connection->taken = now;
	} else if (connection->role == ROLE_SERVER) {
		if (sender)
			connection->distance = sender->distance;
		if (!connection->began)
			connection->began = now;
		else if (connection->taken && !connection->next)
			connection->next = now;
	}
	return 0;
}
