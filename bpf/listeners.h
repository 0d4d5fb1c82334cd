// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Listening sockets, whose queues Go reads at each cut.
#pragma once

#include "objects.h"
#include "sockets.h"

struct listener {
	u32 kind, owner; // a watched thread, or 0
	u64 sock, server;
	u32 inode;
	u32 length, limit, drops;
};

static __always_inline void read_queue(struct listener *listener)
{
	u64 sock = listener->sock;

	listener->length = is_local(sock) ? SOCK(sock, sk_receive_queue.qlen) : SOCK(sock, sk_ack_backlog);
	listener->limit = SOCK(sock, sk_max_ack_backlog);
	listener->drops = SOCK(sock, sk_drops.counter);
}

// note_listener tells Go of a listening socket of a task's.
__noinline int note_listener(u64 sock, u32 inode, u64 task)
{
	struct thread *thread = watched(task);
	struct listener listener = {.kind = EVENT_LISTENER, .sock = sock, .inode = inode};

	if (!inode)
		return 0;
	listener.owner = thread ? thread->cycle.key.thread : 0;
	read_queue(&listener);
	send(&listener, sizeof(listener));
	return 0;
}

struct listener described_listener;

// describe_listener is run by Go. It returns 0 if the socket listens no more.
SEC("raw_tp")
int describe_listener(u64 *args)
{
	u64 sock = args[0];

	if (inode_of(sock) != (u32)args[1] || SOCK(sock, __sk_common.skc_state) != TCP_LISTEN)
		return 0;
	described_listener = (struct listener){.sock = sock, .server = identify_socket(sock)};
	read_queue(&described_listener);
	return 1;
}
