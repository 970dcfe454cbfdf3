/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which file something is: through an overlay, and in which Btrfs subvolume. */
#ifndef LKET_BPF_INODES_H
#define LKET_BPF_INODES_H

#include <linux/magic.h>

#include "bpf/program.h"

/* If Btrfs was loaded after the programs, the inode's address tells its twins apart. */
INLINE u64 subvolume_of(u64 inode)
{
	if (!bpf_core_type_exists(struct btrfs_inode))
		return inode;
	struct btrfs_inode *own =
		(void *)(inode - bpf_core_field_offset(struct btrfs_inode, vfs_inode));

	return PEEK(own, root, root_key.objectid);
}

__noinline u64 id_of_inode_at(u64 address)
{
	struct inode *inode = (void *)address;
	struct super_block *system = PEEK(inode, i_sb);
	bool is_btrfs = PEEK(system, s_magic) == BTRFS_SUPER_MAGIC;

	return lket_file_id(PEEK(system, s_dev), PEEK(inode, i_generation), PEEK(inode, i_ino),
			    is_btrfs ? subvolume_of(address) : 0);
}

#define id_of_inode(inode) id_of_inode_at((u64)(inode))

/*
 * An overlay opens a backing file for the real one, and that is what gets mapped. Newer kernels
 * keep the path that the user knows after it. The flag that says so has moved, so see if one is.
 */
INLINE struct path *user_path_of(struct file *file)
{
	struct backing_file *backing = (void *)file;

	if (!bpf_core_field_exists(backing->user_path))
		return &file->f_path;
	struct super_block *system = PEEK(backing, user_path.mnt, mnt_sb);

	return system && system == PEEK(backing, user_path.dentry, d_sb) ? &backing->user_path
									 : &file->f_path;
}

INLINE bool backs(struct file *backing, struct dentry *entry)
{
	struct path *path = user_path_of(backing);

	return PEEK(path, dentry) == entry;
}

/*
 * The inode that has an overlay file's data. Its private data is the backing file, or in newer
 * kernels a pair of them: the one that it was opened with, and the one after a copy-up.
 */
__noinline u64 real_inode_of(u64 address)
{
	struct file *file = (void *)address, *backing = PEEK(file, private_data);
	struct dentry *entry = PEEK(file, f_path.dentry);
	struct file *pair[2] = { 0 };

	if (!backs(backing, entry)) {
		bpf_probe_read_kernel(pair, sizeof(pair), backing);
		backing = pair[1] ?: pair[0];
		if (!backs(backing, entry))
			backing = file;
	}
	return (u64)PEEK(backing, f_inode);
}

#endif
