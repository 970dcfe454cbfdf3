/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which file something is: through an overlay, and in which Btrfs subvolume. */
#ifndef LKET_MODULE_INODES_H
#define LKET_MODULE_INODES_H

#include <linux/exportfs.h>

#include "module/kernel.h"

/* Btrfs keeps its structures to itself, but its file handles have the subvolume. */
static noinline u64 lket_subvolume_of(struct inode *inode)
{
	u32 handle[10] = { 0 };
	int words = ARRAY_SIZE(handle);

	inode->i_sb->s_export_op->encode_fh(inode, handle, &words, NULL);
	return (u64)handle[3] << 32 | handle[2];
}

static inline u64 lket_id_of_inode(struct inode *inode)
{
	bool is_btrfs = inode->i_sb->s_magic == BTRFS_SUPER_MAGIC;

	return lket_file_id(inode->i_sb->s_dev, inode->i_generation, inode->i_ino,
			    unlikely(is_btrfs) ? lket_subvolume_of(inode) : 0);
}

/* `backing` may be anything. */
static bool lket_backs(struct file *backing, struct dentry *entry)
{
	struct path *user_path = (void *)(backing + 1);
	struct inode *inode = LKET_PEEK(backing->f_inode);

	return (LKET_PEEK(backing->f_path.dentry) == entry ||
		LKET_PEEK(user_path->dentry) == entry) &&
	       inode && LKET_PEEK(LKET_PEEK(backing->f_mapping)->host) == inode;
}

/*
 * The inode that has an overlay file's data. Its private data is the backing file, or in newer
 * kernels a pair of them: the one that it was opened with, and the one after a copy-up.
 */
static noinline struct inode *lket_real_inode_of(struct file *file)
{
	struct file *backing = READ_ONCE(file->private_data), **pair = (void *)backing;

	if (!S_ISREG(file_inode(file)->i_mode) || !backing)
		return file_inode(file);
	if (!lket_backs(backing, file->f_path.dentry))
		backing = LKET_PEEK(pair[1]) ?: LKET_PEEK(pair[0]);
	return file_inode(lket_backs(backing, file->f_path.dentry) ? backing : file);
}

static inline struct inode *lket_inode_of(struct file *file)
{
	return unlikely(file_inode(file)->i_sb->s_magic == OVERLAYFS_SUPER_MAGIC)
		       ? lket_real_inode_of(file)
		       : file_inode(file);
}

#endif
