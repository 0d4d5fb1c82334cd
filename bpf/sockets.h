// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's types for sockets, as far as Lull reads them.
#pragma once

#include "kernel.h"

enum { AF_UNIX = 1, AF_INET, AF_INET6 = 10 };
enum { S_IFSOCK = 0140000 };
enum { SOCK_STREAM = 1, SOCK_SEQPACKET = 5 };
enum { MSG_PEEK = 2, MSG_ERRQUEUE = 0x2000 };
enum { EINTR = 4, EAGAIN = 11, ERESTARTSYS = 512 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sock_common { unsigned short skc_family; };
struct sk_buff_head { u32 qlen; };
struct socket { struct file *file; struct sock *sk; };

struct sock {
	struct sock_common __sk_common;
	struct sk_buff_head sk_receive_queue;
	u8 sk_kern_sock : 1;
	u16 sk_type;
	u32 sk_max_ack_backlog;
	struct socket *sk_socket;
};

struct file___socket { struct socket *private_data; };
struct unix_sock { struct unix_address *addr; struct sock *peer; };

#pragma clang attribute pop
