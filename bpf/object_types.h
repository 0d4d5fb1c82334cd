// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's files, pipes and sockets, as far as Lull reads them. The suffixes keep these apart from kernel.h's.
#pragma once

#include "kernel.h"

enum { BPF_MAP_TYPE_LRU_HASH = 9 };
enum { KIND_BITS = 0170000, KIND_PIPE = 0010000, KIND_FOLDER = 0040000, KIND_BLOCK = 0060000, KIND_FILE = 0100000, KIND_SOCKET = 0140000 };
enum { OPEN_APPEND = 02000, OPEN_NONBLOCK = 04000, OPEN_DSYNC = 010000 };
enum { FAMILY_UNIX = 1, FAMILY_INET = 2, FAMILY_INET6 = 10, PROTOCOL_TCP = 6, TYPE_STREAM = 1, NAGLE_OFF = 1, NAGLE_CORK = 2 };
enum { CURRENT_FOLDER = -100 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hlist_head___o { void *first; };
struct hlist_node___o { void *next; };
struct sb_writers___o { unsigned short frozen; };
struct super_block___o { u32 s_dev; struct sb_writers___o s_writers; };
struct inode___o {
	unsigned short i_mode;
	unsigned long i_ino;
	s64 i_size;
	struct super_block___o *i_sb;
	struct hlist_head___o i_dentry;
};
struct qstr___o { u32 hash; const unsigned char *name; };
struct dentry___o { struct dentry___o *d_parent; struct qstr___o d_name; struct inode___o *d_inode; struct hlist_node___o d_alias; };
struct dentry___with_union { union { struct hlist_node___o d_alias; } d_u; };
struct path___o { struct dentry___o *dentry; };
struct file___o { struct path___o f_path; struct inode___o *f_inode; unsigned int f_flags; s64 f_pos; void *private_data; };
struct fdtable___o { unsigned int max_fds; struct file___o **fd; };
struct files_struct___o { struct fdtable___o *fdt; };
struct fs_struct___o { struct path___o root, pwd; };
struct task_struct___o { struct files_struct___o *files; struct fs_struct___o *fs; };

struct address_space___o { struct inode___o *host; };
struct folio___o { struct address_space___o *mapping; };
struct page___o { struct address_space___o *mapping; };
struct writeback_control___o { long nr_to_write; };
struct kiocb___o { struct file___o *ki_filp; s64 ki_pos; void *ki_complete; };
struct iov_iter___o { bool data_source; unsigned long count; };
struct pipe_inode_info___o { unsigned int max_usage; };

struct in6_addr___o { union { u8 u6_addr8[16]; } in6_u; };
struct sock_common___o { u32 skc_daddr; u16 skc_dport, skc_num, skc_family; struct in6_addr___o skc_v6_daddr; struct { void *net; } skc_net; };
struct sock___o { struct sock_common___o __sk_common; int sk_sndbuf; u32 sk_max_ack_backlog; u16 sk_type, sk_protocol; };
struct socket___o { struct sock___o *sk; };
struct tcp_sock___o {
	u32 snd_una, snd_nxt, snd_wnd, write_seq, mss_cache, packets_out, retrans_out, total_retrans, srtt_us;
	u8 nonagle : 4;
};
struct sockaddr_un___o { char sun_path[108]; };
struct unix_address___o { int len; struct sockaddr_un___o name[0]; };
struct unix_sock___o { struct unix_address___o *addr; struct unix_sock___o *peer; };

struct pt_regs___x86_call { unsigned long orig_ax, di, si, dx, r10, r8, cs; };
struct pt_regs___arm64_call { u64 regs[31], pstate; s32 syscallno; };

#pragma clang attribute pop

// file_at returns the current task's file of a descriptor, or NULL.
static __always_inline struct file___o *file_at(u32 descriptor)
{
	struct task_struct___o *task = (void *)bpf_get_current_task();
	struct fdtable___o *table = BPF_CORE_READ(task, files, fdt);
	struct file___o *file = NULL;

	if (descriptor < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + descriptor);
	return file;
}

static __always_inline u32 kind_of(struct inode___o *inode)
{
	return BPF_CORE_READ(inode, i_mode) & KIND_BITS;
}

// first_name returns one of an inode's entries in a folder, or 0.
static __always_inline u64 first_name(struct inode___o *inode)
{
	u64 link = (u64)BPF_CORE_READ(inode, i_dentry.first);
	struct dentry___with_union *old = NULL;
	struct dentry___o *new = NULL;

	if (!link)
		return 0;
	if (bpf_core_field_exists(old->d_u))
		return link - __builtin_preserve_field_info(old->d_u.d_alias, BPF_FIELD_BYTE_OFFSET);
	return link - __builtin_preserve_field_info(new->d_alias, BPF_FIELD_BYTE_OFFSET);
}

static __always_inline struct sock___o *sock_of(struct file___o *file)
{
	struct socket___o *socket = BPF_CORE_READ(file, private_data);

	return BPF_CORE_READ(socket, sk);
}

static __always_inline bool is_tcp(struct sock___o *sock)
{
	return BPF_CORE_READ(sock, sk_protocol) == PROTOCOL_TCP && BPF_CORE_READ(sock, sk_type) == TYPE_STREAM;
}

// A system call, as it was entered. Its number is negative for a 32-bit program, whose numbers are others.
struct arguments { s32 number; u64 first, second, third, fourth, fifth; };

static __always_inline struct arguments arguments_of(void *registers)
{
	struct pt_regs___x86_call *x86 = registers;
	struct pt_regs___arm64_call *arm64 = registers;
	struct arguments given = {-1};

	if (bpf_core_field_exists(x86->orig_ax)) {
		u8 segment; // the field's size varies, and its first byte tells

		bpf_core_read(&segment, 1, &x86->cs);
		given = (struct arguments){segment == 0x23 ? -1 : x86->orig_ax, x86->di, x86->si, x86->dx, x86->r10, x86->r8};
		barrier(); // or the compiler shares these loads with those below
	} else if (bpf_core_field_exists(arm64->syscallno)) {
		given = (struct arguments){arm64->pstate & 0x10 ? -1 : arm64->syscallno, arm64->regs[0], arm64->regs[1], arm64->regs[2], arm64->regs[3], arm64->regs[4]};
	}
	return given;
}
