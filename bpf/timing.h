// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Times a random sample of the requests that watched servers answer over TCP, in windows and gaps alike. A window
// alone would give too high a latency, since its hooks slow a busy server and its queue multiplies that.
#pragma once

#include "requests.h"

// One request in timing_odds is drawn.
volatile u32 timing_odds = 1;

struct drawn_request {
	u64 sock;
	u64 began;      // by the clock that TCP reads as it takes a segment
	u32 sent, read; // the connection's write_seq and copied_seq as it arrived
	u16 port;       // the client's, which tells a new socket from a closed one at the same address
	u16 first, unused[2];
};

// A request gives way to a later one with the same place.
#define DRAWN_BITS 12
struct drawn_request drawn[1 << DRAWN_BITS];

HOOK(on_timed_data, sk_data_ready)
{
	struct sock *typed = (void *)args[0];

	if (typed->sk_protocol != IPPROTO_TCP || !typed->sk_max_ack_backlog || !typed->sk_receive_queue.qlen || !served[typed->__sk_common.skc_num])
		return 0;
	u64 sock = address(typed);
	struct drawn_request *request = &drawn[spread(sock, DRAWN_BITS)];
	u16 port = typed->__sk_common.skc_dport;

	if (request->sock == sock && request->port == port) {
		// Its reply is being sent, or it is still unread. Otherwise it counts from this part, as in requests.h.
		if (request->sent != TCP(sock, write_seq) || request->read == TCP(sock, copied_seq))
			return 0;
		request->sock = 0;
	}
	if (bpf_get_prandom_u32() % timing_odds == 0)
		*request = (struct drawn_request){sock, TCP(sock, tcp_clock_cache), TCP(sock, write_seq), TCP(sock, copied_seq), port, !TCP(sock, bytes_sent)};
	return 0;
}

HOOK(on_timed_send, sock_send_length)
{
	struct sock *typed = (void *)args[0];

	if (typed->sk_protocol != IPPROTO_TCP || !typed->sk_max_ack_backlog)
		return 0;
	u64 sock = address(typed);
	struct drawn_request *request = &drawn[spread(sock, DRAWN_BITS)];

	// The send may be of an earlier reply.
	if (request->sock != sock || request->sent == TCP(sock, write_seq) || request->read == TCP(sock, copied_seq))
		return 0;
	request->sock = 0;
	struct thread *thread = watched(bpf_get_current_task());
	// The sender may have lost the CPU to a client on this machine since its segment left.
	u64 began = request->began, now = bpf_ktime_get_ns(), left = TCP(sock, tcp_wstamp_ns);

	if (thread && request->port == typed->__sk_common.skc_dport)
		add_reply(identify_socket(sock), thread, ROLE_TIMED, (left > began && left < now ? left : now) - began, request->first);
	return 0;
}
