/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Identifies files.
 *
 * A file's id is made from its inode, so that its calls, its cached pages and its block I/O all
 * agree. A file on an overlay has two inodes, and only the one on the real file system sees any
 * I/O. So the overlay's file is followed to the backing file that it has opened there.
 */
#ifndef LKET_KERNEL_FILES_H
#define LKET_KERNEL_FILES_H

#include <linux/magic.h>

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

LKET_INLINE __u64 lket_id_of_inode(struct inode *inode)
{
	struct super_block *system = LKET_READ(inode, i_sb);
	bool is_btrfs = LKET_READ(system, s_magic) == BTRFS_SUPER_MAGIC;

	return lket_file_id(LKET_READ(system, s_dev), LKET_READ(inode, i_generation),
			    LKET_READ(inode, i_ino),
			    unlikely(is_btrfs) ? lket_subvolume_of(inode) : 0);
}

/*
 * The path by which the user knows a file. In newer kernels a backing file keeps that path just
 * after its struct file. The flag that marks such a file has moved between kernels, so this checks
 * whether a consistent path is there.
 */
LKET_INLINE struct path *lket_user_path_of(struct file *file)
{
	struct path *after;

	if (!lket_path_after(file, &after))
		return (struct path *)&file->f_path;
	struct super_block *system = LKET_PEEK(after, mnt, mnt_sb);

	return system && system == LKET_PEEK(after, dentry, d_sb) ? after
								  : (struct path *)&file->f_path;
}

/* Whether `backing`, which may point at anything, is the backing file of that entry. */
LKET_INLINE bool lket_backs(struct file *backing, struct dentry *entry)
{
	struct path *path = lket_user_path_of(backing);

	return LKET_PEEK(backing, f_path.dentry) == entry || LKET_PEEK(path, dentry) == entry;
}

/*
 * Returns the backing file of an overlay's file, or else that file. Its private data is the backing
 * file, or in newer kernels a pair: the one that it was opened with, and the one after a copy-up.
 */
LKET_INLINE struct file *lket_backing_file_of(struct file *file)
{
	struct file *backing = LKET_READ(file, private_data);
	struct dentry *entry = LKET_READ(file, f_path.dentry);

	if (lket_backs(backing, entry))
		return backing;
	__u64 pair = (__u64)backing;

	backing = (void *)(LKET_PEEK_AT(__u64, pair + sizeof(__u64)) ?: LKET_PEEK_AT(__u64, pair));
	return lket_backs(backing, entry) ? backing : file;
}

LKET_INLINE void lket_read_file(struct lket_file *record, __u64 id, struct inode *inode)
{
	LKET_UNPACKED(record->file) = id;
	LKET_UNPACKED(record->device) = LKET_READ(inode, i_sb, s_dev);
	LKET_UNPACKED(record->inode) = LKET_READ(inode, i_ino);
	record->type = LKET_READ(inode, i_mode) >> 12;
}

LKET_INLINE void lket_read_file_tail(struct lket_file_tail *tail, struct inode *inode)
{
	LKET_UNPACKED(tail->file_system) = LKET_READ(inode, i_sb, s_magic);
	LKET_UNPACKED(tail->special_device) = LKET_READ(inode, i_rdev);
}

/* The file in whose cache the folio is. NULL for anonymous memory, which has low bits set. */
LKET_INLINE struct inode *lket_inode_of_folio(struct folio *folio)
{
	struct address_space *mapping = LKET_READ(folio, mapping);

	return mapping && !((__u64)mapping & 3) ? LKET_READ(mapping, host) : NULL;
}

/*
 * A step in walking up a path, from the root of a mount to the folder that it is mounted on.
 * `visible` is the address of a struct vfsmount. Returns false if there is no mount above.
 */
LKET_INLINE bool lket_leave_mount(__u64 *entry, __u64 *visible)
{
	__u64 whole = *visible - LKET_PRIVATE_OFFSET(mount, mnt);
	__u64 above = LKET_PRIVATE(__u64, whole, mount, mnt_parent);

	*entry = LKET_PRIVATE(__u64, whole, mount, mnt_mountpoint);
	*visible += above - whole;
	return above != whole;
}

#endif
