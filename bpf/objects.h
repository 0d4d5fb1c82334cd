// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The identities of files, folders, pipes and sockets. Each has a key, and Go is told its name once.
// The functions that are not static are verified once for each program, however many paths lead to them.
#pragma once

#include "object_types.h"
#include "slots.h"

// These repeat recording.ObjectKind. As a key, a kind stands for all its objects that found no room.
enum { OBJECT_FILE = 1, OBJECT_FOLDER, OBJECT_PIPE, OBJECT_TCP, OBJECT_UNIX, OBJECT_SOCKET, OBJECT_SPECIAL };

// Small files count under their folder once it has FILES_PER_FOLDER of them, or there are
// SMALL_FILES in all, unless one has had BUSY_FILE calls.
#define LARGE_FILE (1 << 20)
#define FILES_PER_FOLDER 32
#define SMALL_FILES 1024
#define BUSY_FILE 16

#define PATH_DEPTH 24
#define PATH_BYTES 512
#define NAME_BYTES 256
#define GIVEN_BYTES 192

struct known_object { u64 next_offset; u32 small_files, unused; };

// Go empties it before it is full, and zeroes small_files.
TABLE(known_objects, u64, struct known_object, 4096);
u32 small_files;
struct { u32 tag, calls; } unkept_files[256];

struct object_event {
	u32 kind, thread;
	u64 key, inode, inode_address;
	u32 device;
	u16 family, port;
	u8 type, accepted, rooted; // rooted is set if names reaches the root of the file system
	u32 length; // of names
	u8 address[16];
	u8 given[GIVEN_BYTES]; // the path that a call was given, or a Unix socket's
	u8 names[PATH_BYTES + NAME_BYTES]; // from the last part of the path to the first, each ended by a 0
};

static __always_inline u64 mix(u64 key, u64 more)
{
	key = (key ^ more) * 0x9e3779b97f4a7c15ULL;
	return (key ^ key >> 29) | 1ULL << 63;
}

// The hash of the name tells a file from an earlier one that had its inode's number.
static __always_inline u64 key_of(struct dentry___o *dentry)
{
	struct inode___o *inode = BPF_CORE_READ(dentry, d_inode);

	return mix(mix(0, BPF_CORE_READ(inode, i_ino)), (u64)BPF_CORE_READ(inode, i_sb, s_dev) << 32 | BPF_CORE_READ(dentry, d_name.hash));
}

static __always_inline bool is_known(u64 key)
{
	return bpf_map_lookup_elem(&known_objects, &key);
}

// new_object returns the event that introduces a key, or NULL if there is no room. Names give way to what the ledger needs.
static __always_inline struct object_event *new_object(u64 key, u8 type)
{
	static const struct known_object fresh;

	if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > ring_bytes / 2)
		return NULL;
	struct object_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);

	if (!event)
		return NULL;
	event->key = key;
	if (bpf_map_update_elem(&known_objects, &key, &fresh, BPF_NOEXIST) && !is_known(key)) {
		bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
		return NULL;
	}
	event->kind = EVENT_OBJECT;
	event->type = type;
	event->thread = event->length = event->given[0] = event->accepted = event->rooted = 0;
	return event;
}

// introduce_entry returns the key, or the type if there is no room. given is 0 or a path in the user's memory.
__noinline u64 introduce_entry(u64 key, u64 type, u64 entry, u64 given)
{
	struct object_event *event = new_object(key, type);
	struct dentry___o *dentry = (void *)entry;

	if (!event)
		return type;
	struct thread *thread = watched(bpf_get_current_task());
	struct inode___o *inode = BPF_CORE_READ(dentry, d_inode);

	event->thread = thread ? thread->cycle.key.thread : 0;
	event->inode_address = (u64)inode;
	event->inode = BPF_CORE_READ(inode, i_ino);
	event->device = BPF_CORE_READ(inode, i_sb, s_dev);
	if (given)
		bpf_probe_read_user_str(event->given, GIVEN_BYTES, (void *)given);
#pragma nounroll
	for (int i = 0; i < PATH_DEPTH; i++) {
		struct dentry___o *parent = BPF_CORE_READ(dentry, d_parent);
		const void *name = BPF_CORE_READ(dentry, d_name.name);
		u64 length = *(volatile u32 *)&event->length; // from memory, so that all rounds look alike to the verifier

		if (length >= PATH_BYTES)
			break;
		event->length += bpf_probe_read_kernel_str(event->names + length, NAME_BYTES, name);
		if (parent == dentry) {
			event->rooted = 1;
			break;
		}
		dentry = parent;
	}
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return key;
}

static __always_inline bool is_busy(u64 key)
{
	typeof(unkept_files[0]) *seen = &unkept_files[spread(key, 8)];

	if (seen->tag != (u32)key) {
		seen->tag = key;
		seen->calls = 0;
	}
	return ++seen->calls >= BUSY_FILE;
}

// identify_entry returns the key under which anything but a socket counts.
__noinline u64 identify_entry(u64 entry)
{
	struct dentry___o *dentry = (void *)entry;
	u64 key = key_of(dentry), type = OBJECT_SPECIAL;

	if (is_known(key))
		return key;
	struct inode___o *inode = BPF_CORE_READ(dentry, d_inode);
	u32 kind = kind_of(inode);

	if (kind == KIND_FILE && BPF_CORE_READ(inode, i_size) < LARGE_FILE && !is_busy(key)) {
		struct dentry___o *parent = BPF_CORE_READ(dentry, d_parent);
		u64 folder_key = key_of(parent);

		if (!is_known(folder_key))
			introduce_entry(folder_key, OBJECT_FOLDER, (u64)parent, 0);
		struct known_object *folder = bpf_map_lookup_elem(&known_objects, &folder_key);

		if (!folder)
			return OBJECT_FILE;
		if (folder->small_files >= FILES_PER_FOLDER || small_files >= SMALL_FILES)
			return folder_key;
		folder->small_files++;
		small_files++;
	}
	if (kind == KIND_FILE || kind == KIND_BLOCK)
		type = OBJECT_FILE;
	else if (kind == KIND_FOLDER)
		type = OBJECT_FOLDER;
	else if (kind == KIND_PIPE)
		type = OBJECT_PIPE;
	return introduce_entry(key, type, entry, 0);
}

// identify_socket gives one key to all connections that a port or path accepted, and one to all those made to a server.
__noinline u64 identify_socket(u64 at)
{
	struct sock___o *sock = (void *)at;
	u64 address[2] = {}, key;
	u16 family = BPF_CORE_READ(sock, __sk_common.skc_family), port = 0;
	u8 type = OBJECT_SOCKET, accepted = 0;
	struct unix_address___o *path = NULL;

	if (family == FAMILY_INET || family == FAMILY_INET6) {
		type = is_tcp(sock) ? OBJECT_TCP : OBJECT_SOCKET;
		port = __builtin_bswap16(BPF_CORE_READ(sock, __sk_common.skc_dport));
		accepted = !port || BPF_CORE_READ(sock, sk_max_ack_backlog); // a connection inherits its listener's backlog
		if (accepted) {
			port = BPF_CORE_READ(sock, __sk_common.skc_num);
			address[1] = (u64)BPF_CORE_READ(sock, __sk_common.skc_net.net); // each network namespace has its own ports
		} else if (family == FAMILY_INET) {
			address[0] = BPF_CORE_READ(sock, __sk_common.skc_daddr);
		} else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
			BPF_CORE_READ_INTO(&address, sock, __sk_common.skc_v6_daddr);
		}
	} else if (family == FAMILY_UNIX && bpf_core_type_exists(struct unix_sock___o)) {
		type = OBJECT_UNIX;
		path = BPF_CORE_READ((struct unix_sock___o *)sock, peer, addr);
		if (!path) {
			path = BPF_CORE_READ((struct unix_sock___o *)sock, addr);
			accepted = !!path;
		}
		if (path) { // its end tells it from an earlier one in the same memory
			port = BPF_CORE_READ(path, len);
			address[0] = (u64)path;
			bpf_probe_read_kernel(&address[1], 8, (void *)path->name + port - 8);
		}
	}
	key = mix(mix(mix(0, address[0]), address[1]), (u64)family << 32 | port << 8 | type << 1 | accepted);
	if (is_known(key))
		return key;
	struct object_event *event = new_object(key, type);

	if (!event)
		return type;
	event->family = family;
	event->port = port;
	event->accepted = accepted;
	__builtin_memcpy(event->address, address, sizeof(address));
	if (path)
		bpf_probe_read_kernel(event->given, sizeof(path->name[0].sun_path), (void *)path->name + 2);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return key;
}

// identify returns 0 for no file.
static __always_inline u64 identify(struct file___o *file)
{
	if (!file)
		return 0;
	if (kind_of(BPF_CORE_READ(file, f_inode)) == KIND_SOCKET)
		return identify_socket((u64)sock_of(file));
	return identify_entry((u64)BPF_CORE_READ(file, f_path.dentry));
}

// identify_path returns the key of the folder in which a path, in the user's memory, ends. Only a system call's hook may ask.
__noinline u64 identify_path(s32 descriptor, u64 given)
{
	u8 path[GIVEN_BYTES];
	long length = bpf_probe_read_user_str(path, sizeof(path), (void *)given);
	struct task_struct___o *task = (void *)bpf_get_current_task();
	struct fs_struct___o *fs = BPF_CORE_READ(task, fs);
	struct dentry___o *base;

	if (length <= 1) // the call is about the descriptor itself, or the path's page is not in memory
		return length == 1 || !given ? identify(file_at(descriptor)) : OBJECT_FOLDER;
	if (path[0] == '/') {
		base = BPF_CORE_READ(fs, root.dentry);
	} else if (descriptor == CURRENT_FOLDER) {
		base = BPF_CORE_READ(fs, pwd.dentry);
	} else {
		struct file___o *folder = file_at(descriptor);

		base = BPF_CORE_READ(folder, f_path.dentry);
	}
	u64 key = key_of(base), hash = key;

#pragma nounroll
	for (int i = 0; i < GIVEN_BYTES && path[i]; i++) {
		u64 slash = (u64)(path[i] ^ '/') - 1;

		barrier_var(slash); // a mask in place of a branch
		hash = hash * 0x100000001b3ULL + path[i];
		key ^= (key ^ hash) & (u64)((s64)slash >> 63);
	}
	key |= 1ULL << 63;
	return is_known(key) ? key : introduce_entry(key, OBJECT_FOLDER, (u64)base, given);
}
