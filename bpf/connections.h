// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The workload's connections, and which end of each it is.
#pragma once

#include "shared.h"
#include "sockets.h"

enum connection_role { ROLE_NONE, ROLE_SERVER, ROLE_CLIENT };

struct connection {
	u64 sock;
	u64 arrived; // when data came that the server has not answered yet, or 0
	u64 begun;   // when the server received, or the client sent, the open request; else 0
	u64 used;
	u32 inode;  // tells a new socket from a closed one at the same address
	u32 thread; // the last to use it
	u32 role;
	u32 answered; // it has carried a request, so it is no one-way stream
};

// A connection has one of the WAYS places that its address hashes to. The longest unused gives way, so
// nothing has to see a socket close. Two CPUs that take one place at once lose a request, and no more.
#define SET_BITS 11
#define WAYS 4

struct connection_set { struct connection ways[WAYS]; };

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << SET_BITS);
	__type(key, u32);
	__type(value, struct connection_set);
} connections SEC(".maps");

// A byte is set once a connection's address hashes to it, so that other sockets cost no lookup.
u8 maybe_connected[1 << 15];
// Until this is set, Go need not read the tables.
u32 any_connection;

static __always_inline struct connection_set *set_of(u64 sock)
{
	u32 number = spread(sock, SET_BITS);

	return bpf_map_lookup_elem(&connections, &number);
}

static __always_inline struct connection *find_connection(struct connection_set *set, u64 sock)
{
#pragma unroll
	for (int i = 0; i < WAYS; i++)
		if (set->ways[i].sock == sock)
			return &set->ways[i];
	return NULL;
}

static __always_inline u32 inode_of(u64 sock)
{
	return BPF_CORE_READ((struct sock *)sock, sk_socket, file, f_inode, i_ino);
}

// An accepted socket inherits from the listener: over TCP its backlog, and in the Unix domain its address.
static __noinline u32 role_of(u64 at)
{
	struct sock *sock = (void *)at;
	struct unix_sock *local = (void *)at;
	u16 family = BPF_CORE_READ(sock, __sk_common.skc_family), type = BPF_CORE_READ(sock, sk_type);

	if ((type != SOCK_STREAM && type != SOCK_SEQPACKET) || BPF_CORE_READ_BITFIELD_PROBED(sock, sk_kern_sock))
		return ROLE_NONE;
	if (family == AF_INET || family == AF_INET6)
		return BPF_CORE_READ(sock, sk_max_ack_backlog) ? ROLE_SERVER : ROLE_CLIENT;
	if (family != AF_UNIX || !bpf_core_type_exists(struct unix_sock))
		return ROLE_NONE;
	struct unix_sock *peer = (void *)BPF_CORE_READ(local, peer);

	if (BPF_CORE_READ(local, addr))
		return BPF_CORE_READ(peer, addr) ? ROLE_NONE : ROLE_SERVER;
	return BPF_CORE_READ(peer, addr) ? ROLE_CLIENT : ROLE_NONE; // neither end of a socketpair has one
}

static __always_inline struct connection *oldest_way(struct connection_set *set)
{
	u32 oldest = 0;

#pragma unroll
	for (u32 i = 1; i < WAYS; i++)
		if (set->ways[i].used < set->ways[oldest].used)
			oldest = i;
	barrier_var(oldest);
	return &set->ways[oldest & (WAYS - 1)];
}
