// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where the state of a connection is kept: in one of the places that its socket's address hashes to, or else in a table.
// Only a connection with a request open needs to be remembered, so any other gives way.
#pragma once

#include "objects.h"
#include "sockets.h"

// The low bits repeat recording.RequestFlags.
enum request_flag {
	REQUEST_CLIENT = 1, REQUEST_UNACCEPTED = 8, REQUEST_PARKED = 16, REQUEST_AFTER_TIMER = 32, REQUEST_EARLIER = 64,
	REQUEST_UNANSWERED = 128, REQUEST_CONNECTING = 256, REQUEST_RESENT = 512,
	REQUEST_FIRST = 1 << 13,     // on its connection
	REQUEST_UNCOUNTED = 1 << 14, // the totals had no room for it
	REQUEST_UNSAMPLED = 1 << 15, // it is sent only for that reason
};

// A connection that has had so many messages in a row one way is a stream, and has no request open.
enum { ONE_WAY_TURNS = 8 };

struct connection {
	u64 sock;
	u64 server; // the key of its object
	u64 began;  // when the open request arrived at a server, or was sent by a client; 0 if there is none
	u64 taken;  // when the server read it, or its reply reached the client; else 0
	u64 next;   // when more data reached a server that had read the request; else 0
	u64 left;   // when a server's client shut its end of a TCP connection; else 0
	u64 used;   // its last send or receive
	u32 inode;  // tells a new socket from a closed one at the same address; 0 until it is accepted
	u32 id;
	u32 thread; // read or sent the request, or an earlier one
	u32 reads;  // that thread's number of requests read, as of this one
	u16 flags;
	u8 role, turns;
	u16 distance; // of whoever sent to it, as in struct thread
	u16 window;   // it is stale in any other
};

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

// It takes memory only as it fills. That is safe here, since no hook of the scheduler or the allocator uses it.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1 << 18);
	__type(key, u64);
	__type(value, struct connection);
} more_connections SEC(".maps");

// A byte is set once a connection's address hashes to it, so that other sockets cost no lookup.
u8 maybe_connected[1 << 15];
// Until the first is set, Go need not read the array. The table has more_kept entries, less the more_reaped that Go has deleted.
u32 any_connection, more_kept;
volatile u32 more_reaped;

static __always_inline struct connection_set *set_of(u64 sock)
{
	u32 number = spread(sock, SET_BITS);

	return bpf_map_lookup_elem(&connections, &number);
}

static __always_inline struct connection *find_connection(u64 sock)
{
	struct connection_set *set = maybe_connected[spread(sock, 15)] ? set_of(sock) : NULL;

	if (!set)
		return NULL;
#pragma unroll
	for (int i = 0; i < WAYS; i++)
		if (set->ways[i].sock == sock)
			return &set->ways[i];
	return more_kept != more_reaped ? bpf_map_lookup_elem(&more_connections, &sock) : NULL;
}

// rest frees a connection's entry in the table once it has no request open. The entry must not be used afterwards.
static __always_inline void rest(struct connection *connection)
{
	u64 sock = connection->sock;

	if (more_kept != more_reaped && !connection->began && !bpf_map_delete_elem(&more_connections, &sock))
		__sync_fetch_and_add(&more_kept, -1);
}

// add_connection makes or renews a socket's entry. Two CPUs that take one place at once lose a request, and no more.
__noinline int add_connection(u64 sock, u32 inode)
{
	struct connection fresh = {.sock = sock, .inode = inode, .role = role_of(sock), .window = window};
	struct connection *place = find_connection(sock);
	struct connection_set *set = set_of(sock);

	if (!set)
		return 0;
	if (fresh.role != ROLE_NONE) {
		fresh.server = identify_socket(sock);
		fresh.id = connection_id(sock, fresh.role);
		if (is_local(sock) ? !inode : !(fresh.role == ROLE_SERVER ? TCP(sock, bytes_sent) : TCP(sock, bytes_received)))
			fresh.flags = REQUEST_FIRST;
	}
	u64 oldest = -1;
	u32 way = 0;

#pragma unroll
	for (u32 i = 0; i < WAYS; i++) {
		u64 used = set->ways[i].began && set->ways[i].window == fresh.window ? -1 : set->ways[i].used;

		if (used < oldest)
			oldest = used, way = i;
	}
	barrier_var(way);
	if (!place && oldest != -1)
		place = &set->ways[way & (WAYS - 1)];
	any_connection = maybe_connected[spread(sock, 15)] = 1;
	if (place) {
		*place = fresh;
	} else if (fresh.role == ROLE_NONE) {
		return 0;
	} else if (!bpf_map_update_elem(&more_connections, &sock, &fresh, BPF_NOEXIST)) {
		__sync_fetch_and_add(&more_kept, 1);
	} else {
		struct cpu *cpu = this_cpu();

		if (cpu)
			cpu->totals.lost[LOST_REPLIES]++;
	}
	return 0;
}

// current_connection is find_connection, without an entry of an earlier socket or an earlier window.
static __always_inline struct connection *current_connection(u64 sock, u32 inode)
{
	struct connection *connection = find_connection(sock);

	if (!connection || connection->window != (u16)window)
		return NULL;
	if (!connection->inode)
		connection->inode = inode;
	return connection->inode == inode ? connection : NULL;
}

static __always_inline struct connection *new_connection(u64 sock, u32 inode)
{
	add_connection(sock, inode);
	return find_connection(sock);
}
