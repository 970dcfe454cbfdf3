/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the inode that has an open file's data. */
#ifndef LKET_MODULE_INODES_H
#define LKET_MODULE_INODES_H

#include "kernel/files.h"
#include "module/access.h"

/* The module goes on to read the inode directly, so it makes sure that this is one. */
static noinline struct inode *lket_real_inode_of(struct file *file)
{
	struct file *backing =
		S_ISREG(file_inode(file)->i_mode) ? lket_backing_file_of(file) : file;
	struct inode *inode = LKET_PEEK(backing, f_inode);

	return inode && LKET_PEEK(backing, f_mapping, host) == inode ? inode : file_inode(file);
}

static inline struct inode *lket_inode_of(struct file *file)
{
	return unlikely(file_inode(file)->i_sb->s_magic == OVERLAYFS_SUPER_MAGIC)
		       ? lket_real_inode_of(file)
		       : file_inode(file);
}

#endif
