//go:build ignore

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// How a file lies on its device, read from what ext4 and XFS keep in memory. FIEMAP would need the file
// opened, which breaks a lease and keeps a mount busy. No lock or reference is held here, so the
// file system may change or free what is being read: each step is checked, and Go drops what does not add up.
#include "kernel.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum { EXT4_MAGIC = 0xef53, XFS_MAGIC = 0x58465342 };
enum layout_step { LAYOUT_UNKNOWN, LAYOUT_MORE, LAYOUT_DONE };
const enum layout_step *layout_step_type __attribute__((unused));

#define EXTENTS_AT_ONCE 128
#define DEEPEST_TREE 40

// Go sets the first three and zeroes the rest. Lengths and places are in blocks.
struct layout {
	u64 inode, number;
	u32 device, block_bits;
	u64 extents, mapped, unwritten;
	u64 logical, physical; // where the last extent ended
	u64 leaf, slot, records; // the node at hand, and for XFS the next record in it and how many were read
} layout;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct super_block___e { unsigned long s_magic; u32 s_dev; };
struct inode___e { unsigned long i_ino; u8 i_blkbits; struct super_block___e *i_sb; };
struct rb_node___e { struct rb_node___e *rb_right, *rb_left; };
struct rb_root___e { struct rb_node___e *rb_node; };
struct extent_status___e { struct rb_node___e rb_node; u32 es_lblk, es_len; u64 es_pblk; };
struct ext4_es_tree___e { struct rb_root___e root; };
struct ext4_inode_info___e { struct inode___e vfs_inode; struct ext4_es_tree___e i_es_tree; };
struct xfs_ifork___e { s64 if_bytes; int if_height; void *if_data; };
struct xfs_ifork___before_6_8 { union { void *if_root; } if_u1; };
struct xfs_inode___e { struct xfs_ifork___e i_df; struct inode___e i_vnode; };
#pragma clang attribute pop

// The nodes of XFS's tree have had this form since Linux 4.15. Not every kernel's BTF describes them.
struct xfs_node { u64 keys[16], children[16]; };
struct xfs_leaf { u64 records[15][2], previous, next; };

static __always_inline u64 word_at(u64 *address)
{
	u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

#define OFFSET_OF(type, field) __builtin_preserve_field_info(((type *)0)->field, BPF_FIELD_BYTE_OFFSET)

// add_extent takes extents in the file's order. A hole, or data that has no place on the device yet, is not placed.
__noinline int add_extent(u64 logical, u64 physical, u64 length, u64 placed, u64 unwritten)
{
	if (logical < layout.logical || !length)
		return LAYOUT_UNKNOWN;
	layout.logical = logical + length;
	if (placed) {
		layout.extents += !layout.extents || physical != layout.physical;
		layout.physical = physical + length;
		layout.mapped += length;
		layout.unwritten += unwritten ? length : 0;
	}
	return LAYOUT_MORE;
}

// ext4 caches the extents that were used, and their neighbours. Each is looked for from the root, which a rotation cannot mislead for long.
__noinline int next_in_ext4(void)
{
	enum { STATUS_SHIFT = 59, WRITTEN = 1, UNWRITTEN = 2 };

	if (!bpf_core_type_exists(struct ext4_inode_info___e))
		return LAYOUT_UNKNOWN;
	struct ext4_inode_info___e *file = (void *)(layout.inode - OFFSET_OF(struct ext4_inode_info___e, vfs_inode));
	struct extent_status___e *node = (void *)BPF_CORE_READ(file, i_es_tree.root.rb_node);

	layout.leaf = 0; // in memory, so that all rounds look alike to the verifier
#pragma nounroll
	for (int depth = 0; node && depth < DEEPEST_TREE; depth++) {
		if (BPF_CORE_READ(node, es_lblk) >= layout.logical) {
			*(volatile u64 *)&layout.leaf = (u64)node;
			node = (void *)BPF_CORE_READ(node, rb_node.rb_left);
		} else {
			node = (void *)BPF_CORE_READ(node, rb_node.rb_right);
		}
	}
	node = (void *)*(volatile u64 *)&layout.leaf;
	if (!node)
		return LAYOUT_DONE;
	u64 place = BPF_CORE_READ(node, es_pblk), status = place >> STATUS_SHIFT;

	return add_extent(BPF_CORE_READ(node, es_lblk), place & ((1ULL << STATUS_SHIFT) - 1), BPF_CORE_READ(node, es_len),
			  status & (WRITTEN | UNWRITTEN), status & UNWRITTEN);
}

static __always_inline u64 first_leaf(struct xfs_ifork___e *fork)
{
	struct xfs_ifork___before_6_8 *old = (void *)fork;
	struct xfs_node *node;
	int height = BPF_CORE_READ(fork, if_height);

	if (bpf_core_field_exists(fork->if_data))
		node = BPF_CORE_READ(fork, if_data);
	else
		node = BPF_CORE_READ(old, if_u1.if_root);
#pragma nounroll
	for (int level = 1; level < height && level < 8; level++)
		node = (void *)word_at(node->children);
	return (u64)node;
}

// XFS keeps all of a file's extents in a list of leaves. A record packs an offset of 54 bits, a block of 52, a length of 21 and a flag.
__noinline int next_in_xfs(void)
{
	enum { LEAF_RECORDS = 15, RECORD_BYTES = 16 };
	const u64 delayed = ((1ULL << 35) - 1) << 17;

	if (!bpf_core_type_exists(struct xfs_inode___e))
		return LAYOUT_UNKNOWN;
	struct xfs_inode___e *file = (void *)(layout.inode - OFFSET_OF(struct xfs_inode___e, i_vnode));
	u64 record[2] = {};

	if (layout.records >= BPF_CORE_READ(file, i_df.if_bytes) / (u64)RECORD_BYTES)
		return LAYOUT_DONE;
	if (!layout.records)
		layout.leaf = first_leaf(&file->i_df);
	if (layout.slot < LEAF_RECORDS)
		bpf_probe_read_kernel(record, sizeof(record), (void *)layout.leaf + layout.slot * RECORD_BYTES);
	if (!record[1]) { // the leaf has no more
		if (!layout.slot)
			return LAYOUT_UNKNOWN;
		layout.leaf = word_at(&((struct xfs_leaf *)layout.leaf)->next);
		layout.slot = 0;
		return layout.leaf ? LAYOUT_MORE : LAYOUT_UNKNOWN;
	}
	u64 block = record[0] >> 54 | record[1] >> 22 << 10;

	layout.slot++;
	layout.records++;
	return add_extent(record[0] & ((1ULL << 54) - 1), block, record[1] & ((1 << 21) - 1), (block & delayed) != delayed, record[1] >> 21 & 1);
}

// read_layout is run by Go, again and again while it returns LAYOUT_MORE.
SEC("raw_tp")
int read_layout(void *unused)
{
	struct inode___e *inode = (void *)layout.inode;
	u64 magic = BPF_CORE_READ(inode, i_sb, s_magic);
	int step = LAYOUT_MORE;

	layout.block_bits = BPF_CORE_READ(inode, i_blkbits);
#pragma nounroll
	for (int i = 0; i < EXTENTS_AT_ONCE && step == LAYOUT_MORE; i++) {
		if (magic == EXT4_MAGIC)
			step = next_in_ext4();
		else if (magic == XFS_MAGIC)
			step = next_in_xfs();
		else
			step = LAYOUT_UNKNOWN;
	}
	return BPF_CORE_READ(inode, i_ino) == layout.number && BPF_CORE_READ(inode, i_sb, s_dev) == layout.device ? step : LAYOUT_UNKNOWN;
}
