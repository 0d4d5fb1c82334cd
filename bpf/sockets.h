// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's stream sockets, as far as Lull reads them, and what they tell of a connection.
#pragma once

#include "object_types.h"
#include "shared.h"

enum { AF_UNIX = 1, AF_INET, AF_INET6 = 10 };
enum { S_IFSOCK = 0140000 };
enum { SOCK_STREAM = 1, SOCK_SEQPACKET = 5 };
enum { IPPROTO_TCP = 6, IPPROTO_MPTCP = 262 };
enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT, TCP_FIN_WAIT1 = 4, TCP_CLOSE = 7, TCP_CLOSE_WAIT, TCP_LAST_ACK, TCP_LISTEN };
enum { MSG_PEEK = 2, MSG_ERRQUEUE = 0x2000 };
enum { EINTR = 4, EAGAIN = 11, ERESTARTSYS = 512 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr { union { u8 u6_addr8[16]; } in6_u; };
struct sock_common {
	u32 skc_daddr;
	u16 skc_dport, skc_num, skc_family;
	volatile u8 skc_state;
	struct in6_addr skc_v6_daddr;
};
struct sk_buff_head { u32 qlen; };
struct socket { struct file *file; struct sock *sk; };
typedef struct { int counter; } atomic_t;

struct sock {
	struct sock_common __sk_common;
	struct sk_buff_head sk_receive_queue;
	u16 sk_type, sk_protocol;
	u32 sk_ack_backlog, sk_max_ack_backlog;
	atomic_t sk_drops;
	struct socket *sk_socket;
	struct socket_wq *sk_wq;
};

struct minmax_sample { u32 v; };
struct minmax { struct minmax_sample s[3]; };
struct inet_connection_sock { struct { u32 lrcvtime; } icsk_ack; };
struct tcp_sock {
	u64 bytes_received, bytes_acked, bytes_sent, tcp_clock_cache, tcp_wstamp_ns;
	u32 rcv_nxt, copied_seq, snd_una, write_seq, snd_wl1, lsndtime, data_segs_in, data_segs_out;
	struct minmax rtt_min;
};
struct mptcp_sock { struct sock *first; };
struct sk_buff { unsigned int len; unsigned char *data; };
struct file___socket { struct socket *private_data; };
struct unix_sock { struct unix_address *addr; struct sock *peer; };

struct list_head { struct list_head *next; };
struct wait_queue_head { struct list_head head; };
struct wait_queue_entry { void *private; struct list_head entry; };
struct socket_wq { struct wait_queue_head wait; };
struct eventpoll { struct wait_queue_head wq; };
struct epitem { struct eventpoll *ep; };
struct eppoll_entry { struct epitem *base; struct wait_queue_entry wait; };

#pragma clang attribute pop

// ROLE_TIMED marks the totals of timing.h.
enum connection_role { ROLE_NONE, ROLE_SERVER, ROLE_CLIENT, ROLE_TIMED };

// Set before loading. The secret keeps kernel addresses out of the numbers that are made from them.
const volatile u64 jiffy_ns, secret;

#define SOCK(at, field) BPF_CORE_READ((struct sock *)(at), field)
#define TCP(at, field) BPF_CORE_READ((struct tcp_sock *)(at), field)
#define UNIX(at, field) (u64)BPF_CORE_READ((struct unix_sock *)(at), field)

// carrier returns the socket that has a connection's state, which for MPTCP is its first subflow.
static __always_inline u64 carrier(u64 sock, u16 protocol)
{
	if (protocol != IPPROTO_MPTCP || !bpf_core_type_exists(struct mptcp_sock))
		return sock;
	return (u64)BPF_CORE_READ((struct mptcp_sock *)sock, first);
}

// inode_of is 0 until a connection is accepted, and for a socket of the kernel's own.
static __always_inline u32 inode_of(u64 sock)
{
	return BPF_CORE_READ((struct sock *)sock, sk_socket, file, f_inode, i_ino);
}

static __always_inline bool is_local(u64 sock)
{
	return bpf_core_type_exists(struct unix_sock) && SOCK(sock, __sk_common.skc_family) == AF_UNIX;
}

// An accepted socket inherits from the listener: over TCP its backlog, and in the Unix domain its address.
__noinline u32 role_of(u64 sock)
{
	u16 type = SOCK(sock, sk_type);

	if (type == SOCK_STREAM && SOCK(sock, sk_protocol) == IPPROTO_TCP)
		return SOCK(sock, sk_max_ack_backlog) ? ROLE_SERVER : ROLE_CLIENT;
	if ((type != SOCK_STREAM && type != SOCK_SEQPACKET) || !is_local(sock))
		return ROLE_NONE;
	bool peer_is_named = BPF_CORE_READ((struct unix_sock___o *)sock, peer, addr);

	if (UNIX(sock, addr))
		return peer_is_named ? ROLE_NONE : ROLE_SERVER;
	return peer_is_named ? ROLE_CLIENT : ROLE_NONE; // neither end of a socketpair is
}

// connection_id is the same at both ends. Over TCP it is made from the two initial sequence numbers, which no translation of addresses changes.
__noinline u32 connection_id(u64 sock, u32 role)
{
	if (is_local(sock))
		return spread((role == ROLE_CLIENT ? sock : UNIX(sock, peer)) ^ secret, 32) | 1;
	u32 own = 0, theirs = 0;

	// A packet on another CPU may move a pair of these between two reads.
	for (int tries = 0; tries < 3; tries++) {
		u32 acknowledged = TCP(sock, snd_una), received = TCP(sock, rcv_nxt);

		own = acknowledged - TCP(sock, bytes_acked) + (role == ROLE_CLIENT); // only a client counts its SYN
		theirs = received - TCP(sock, bytes_received);
		if (acknowledged == TCP(sock, snd_una) && received == TCP(sock, rcv_nxt))
			break;
	}
	return spread(role == ROLE_CLIENT ? (u64)own << 32 | theirs : (u64)theirs << 32 | own, 32) | 1;
}

// data_end is the number after the last byte received. A FIN takes a number too.
static __always_inline u32 data_end(u64 sock)
{
	return TCP(sock, rcv_nxt) - (SOCK(sock, __sk_common.skc_state) == TCP_CLOSE_WAIT);
}

static __always_inline bool has_unread(u64 sock)
{
	if (is_local(sock))
		return SOCK(sock, sk_receive_queue.qlen);
	return (s32)(data_end(sock) - TCP(sock, copied_seq)) > 0;
}

// first_waiter returns the first entry of a wait queue, or NULL.
static __always_inline struct wait_queue_entry *first_waiter(struct wait_queue_head *queue)
{
	struct list_head *first = BPF_CORE_READ(queue, head.next);

	return first && first != &queue->head ? (void *)first - bpf_core_field_offset(struct wait_queue_entry, entry) : NULL;
}

// is_awaited reports whether a task sleeps until a socket is ready: in a receive, a poll, or an epoll set that has it.
static __always_inline bool is_awaited(u64 sock)
{
	struct wait_queue_entry *waiter = first_waiter(&SOCK(sock, sk_wq)->wait);

	// Only an epoll set's entry has no owner. It stays in the queue while nobody waits for the set.
	if (!waiter || BPF_CORE_READ(waiter, private) || !bpf_core_type_exists(struct eppoll_entry))
		return waiter;
	struct eppoll_entry *member = (void *)waiter - bpf_core_field_offset(struct eppoll_entry, wait);

	return first_waiter(&BPF_CORE_READ(member, base, ep)->wq);
}

// ago turns a stamp of TCP's into a time, to within a jiffy.
static __always_inline u64 ago(u32 jiffies, u64 now)
{
	u64 passed = (u32)((u32)bpf_jiffies64() - jiffies) * jiffy_ns;

	return passed < now ? now - passed : 1;
}

static __always_inline u32 last_received(u64 sock)
{
	return BPF_CORE_READ((struct inet_connection_sock *)sock, icsk_ack.lrcvtime);
}

// received_last reports whether a TCP socket has received data since it last sent any. Within one
// jiffy, it has if all that it sent is acknowledged and the last segment to come was no bare ACK or FIN.
static __always_inline bool received_last(u64 sock)
{
	s32 later = last_received(sock) - TCP(sock, lsndtime);

	if (!TCP(sock, bytes_received) || !TCP(sock, bytes_sent))
		return TCP(sock, data_segs_in);
	return later ? later > 0 : TCP(sock, snd_una) == TCP(sock, write_seq) && (s32)(data_end(sock) - TCP(sock, snd_wl1)) > 0;
}
