/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the id of an open file, and has the trace name the file if it has not yet.
 *
 * Every call on a descriptor needs this, and building a path each time would cost microseconds. So
 * a few reads make a signature, which changes if the file is another one, or has been renamed,
 * moved or deleted. A table leads from the signature to the id. Only a miss takes the slow path,
 * which works out the id and writes a lket.file record with the path.
 *
 * How those few reads are best made depends on the kernel, so the signature has three versions.
 */
#ifndef LKET_BPF_OPEN_FILES_H
#define LKET_BPF_OPEN_FILES_H

#include "bpf/inodes.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/paths.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/sockets.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/values.h"

/*
 * What a signature is made of. The memory of a freed inode is reused at once, so its address is not
 * enough, and `instance` has its generation, or else its number. A pipe, a socket or an event
 * descriptor has no folder. Since some kinds share one inode, the address of its operations takes
 * the place of the folder's name.
 */
struct traits {
	u32 addresses; /* of its mount, inode and folder, added up */
	u32 instance;
	u64 names;     /* the hash of its own, and above that its folder's */
	u32 is_linked; /* 0 once it is deleted */
};

LKET_INLINE u64 signature_from(struct traits it)
{
	return ((u64)(it.addresses + it.is_linked) << 32 | it.instance) * 0x9E3779B97F4A7C15ull +
	       it.names * 0xD6E8FEB86659FD93ull;
}

/* The index comes from the high bits, which a multiplication mixes best. */
#define FILE_BY_SIGNATURE(signature)                                                               \
	TABLE(files_by_signature)[(signature) / (~0ull / LKET_FILE_SLOTS + 1)]

#define SIGNATURE(file, GET)                                                                       \
	({                                                                                         \
		struct inode *inode = GET(file, f_inode);                                          \
		struct dentry *entry = GET(file, f_path.dentry), *folder = GET(entry, d_parent);   \
		u64 above;                                                                         \
		u32 instance = 0;                                                                  \
                                                                                                   \
		if (folder == entry) {                                                             \
			above = low_half((u64)GET(file, f_op));                                    \
		} else {                                                                           \
			above = GET(folder, d_name.hash);                                          \
			instance = GET(inode, i_generation);                                       \
		}                                                                                  \
		signature_from((struct traits){                                                    \
			low_half((u64)GET(file, f_path.mnt)) + low_half((u64)inode) +              \
				low_half((u64)folder),                                             \
			instance ?: (u32)GET(inode, i_ino), above << 32 | GET(entry, d_name.hash), \
			is_set(low_half((u64)GET(entry, d_hash.pprev))) });                        \
	})

#define LOAD(pointer, member) ((pointer)->member)
#define signature_of_typed(typed)                                                                  \
	({                                                                                         \
		struct file *its = (typed);                                                        \
		SIGNATURE(its, LOAD);                                                              \
	})

/*
 * For a kernel that cannot cast, where each read is a helper call. If the members lie next to each
 * other as usual, one call reads several. Later reads overwrite what is no longer needed, to save
 * stack.
 */
LKET_INLINE u64 signature_by_block_reads(struct file *file)
{
	struct {
		u64 mount;
		union {
			struct dentry *entry;
			u32 instance;
		};
		struct inode *inode;
	} its;
	struct {
		u64 link;
		struct dentry *folder;
		union {
			u64 names;
			u32 hashes[2];
		};
	} entry;

	bpf_probe_read_kernel(&its, sizeof(its), &file->f_path.mnt);
	bpf_probe_read_kernel(&entry, sizeof(entry), &its.entry->d_hash.pprev);
	if (entry.folder == its.entry) {
		bpf_probe_read_kernel(&entry.hashes[1], sizeof(u32), &file->f_op);
		its.instance = 0;
	} else {
		bpf_probe_read_kernel(&entry.hashes[1], sizeof(u32), &entry.folder->d_name.hash);
		bpf_probe_read_kernel(&its.instance, sizeof(u32), &its.inode->i_generation);
	}
	if (!its.instance)
		bpf_probe_read_kernel(&its.instance, sizeof(u32), &its.inode->i_ino);
	/* Every address in the kernel has its top bit set. */
	return signature_from((struct traits){ its.mount + (u64)its.inode + (u64)entry.folder,
					       its.instance, entry.names, entry.link >> 63 });
}

/* Not inlined, because on Linux 6.1 the deepest chain of calls has no stack to spare. */
__noinline u64 signature_of(u64 address)
{
	struct file *file = (void *)address;

	if (settings.reads_files_in_blocks)
		return signature_by_block_reads(file);
	if (settings.can_cast)
		return signature_of_typed(CAST(file, address));
	return SIGNATURE(file, LKET_PEEK);
}

LKET_INLINE bool has_signature(u64 id, u64 signature)
{
	return FILE_SLOT(id).signature == signature + id;
}

/* 0 unless the file has been named with that signature. */
LKET_INLINE u64 named_file(u64 signature)
{
	u64 id = FILE_BY_SIGNATURE(signature);

	return has_signature(id, signature) ? id : 0;
}

/* `inode` is the one that has the file's data. */
__noinline u64 id_of_open_file(u64 inode, u64 signature)
{
	u8 type = LKET_PEEK((struct inode *)inode, i_mode) >> 12;
	u64 id = id_of_inode(inode);

	/*
	 * Epoll, event and timer descriptors share one inode that has no type. Each needs its own
	 * id.
	 */
	if (!type)
		id = lket_file_id(0, 0, id, lket_id_of_address(signature));
	return type == LKET_FILE_TYPE_SOCKET
		       ? id
		       : lket_named_file_id(id, lket_id_of_address(signature));
}

/* A function of its own, because on Linux 6.1 its caller has no stack to spare. */
__noinline int note_folders(u64 id, u64 address)
{
	FILE_SLOT(id).folders = folders_of(address);
	return 0;
}

/*
 * The slow path. An overlay's file always comes here, because its full signature includes the
 * backing inode.
 */
__noinline u64 name_unknown_file(u64 address, u64 signature)
{
	struct inode *inode = LKET_PEEK((struct file *)address, f_inode);
	u64 magic = LKET_PEEK(inode, i_sb, s_magic), id;

	if (!inode)
		return 0;
	if (magic == OVERLAYFS_SUPER_MAGIC) {
		inode = (void *)real_inode_of(address);
		signature = lket_mix(signature, (u64)inode);
		if ((id = named_file(signature)))
			return id;
	}
	id = id_of_open_file((u64)inode, signature);
	if (!has_signature(id, signature)) {
		name_device_of(inode);
		note_folders(id, address);
		u32 level = claim_scratch(0);

		announce_file(level, id, (u64)inode, build_path(level, address), signature);
	}
	FILE_BY_SIGNATURE(signature) = id;
	/* A socket that has yet to connect is named again when it is next used. */
	if (magic == SOCKFS_MAGIC && announce_socket(id, address))
		FILE_SLOT(id).signature = 0;
	return id;
}

LKET_INLINE u64 name_by_signature(u64 address, u64 signature)
{
	u64 id = FILE_BY_SIGNATURE(signature);

	return unlikely(!has_signature(id, signature)) ? name_unknown_file(address, signature) : id;
}

/* Returns the file's id, or 0 if there is none. So does name_descriptor(). */
__noinline u64 name_file(u64 address)
{
	return address ? name_by_signature(address, signature_of(address)) : 0;
}

/*
 * A signature takes in only the nearest folder, or every call would pay for the whole path. This
 * looks at the others, and returns whether the file has to be named again.
 */
LKET_INLINE bool forget_if_moved(u64 id, u64 address)
{
	if (!id || FILE_SLOT(id).folders == folders_of(address))
		return false;
	FILE_SLOT(id).signature = 0;
	return true;
}

/* Returns the address of the open file, or 0. */
LKET_INLINE u64 file_in_table(struct fdtable *table, u32 fd, u32 size)
{
	u64 files =
		settings.can_cast ? peek(lket_address_of(&table->fd), sizeof(u64)) : (u64)table->fd;

	return fd < size ? peek(files + fd * sizeof(u64), sizeof(u64)) : 0;
}

LKET_INLINE u64 open_file(u32 fd)
{
	struct fdtable *table = current_task()->files->fdt;

	return file_in_table(table, fd, table->max_fds);
}

#define FILE_AT(fd)                                                                                \
	case fd:                                                                                   \
		file = files->fd_array[fd];                                                        \
		barrier_var(file);                                                                 \
		break;
#define FOUR_FILES(fd) FILE_AT(fd) FILE_AT(fd + 1) FILE_AT(fd + 2) FILE_AT(fd + 3)
#define SIXTEEN_FILES(fd) FOUR_FILES(fd) FOUR_FILES(fd + 4) FOUR_FILES(fd + 8) FOUR_FILES(fd + 12)

/*
 * While a process has few descriptors, their table is part of a structure. At a constant index the
 * verifier then knows the file's type without a cast. Returns false if it has more.
 */
LKET_INLINE bool find_among_first(struct files_struct *files, u32 fd, struct file **found)
{
	struct file *file;

	switch (fd) {
		/* clang-format off */
	SIXTEEN_FILES(0) SIXTEEN_FILES(16) SIXTEEN_FILES(32) SIXTEEN_FILES(48)
			/* clang-format on */
			default : return false;
	}
	*found = file;
	return true;
}

/* Finds a descriptor's file as a typed pointer, which may be NULL. Returns false if it cannot. */
LKET_INLINE bool find_typed_file(struct task_struct *task, u32 fd, struct file **found)
{
	struct files_struct *files = task->files;
	struct fdtable *table = files->fdt;
	u32 size = table->max_fds;

	if (!settings.can_cast)
		return size == FIRST_DESCRIPTORS && find_among_first(files, fd, found);
	if (fd >= size)
		return false;
	/* A kiocb begins with a pointer to a file, and so does each entry of the table. */
	u64 entries = lket_address_of(CAST(kiocb, &table->fd)->ki_filp);

	*found = CAST(kiocb, entries + fd * sizeof(u64))->ki_filp;
	return true;
}

/* Returns 0 unless the file has been named. */
__noinline u64 named_among_first(u32 fd)
{
	struct file *file;

	return find_among_first(current_task()->files, fd, &file)
		       ? named_file(signature_of_typed(file))
		       : 0;
}

/* `task` is the current one. */
LKET_INLINE u64 name_descriptor(struct task_struct *task, u32 fd)
{
	struct file *file;
	u64 address, id;

	if (settings.can_cast) {
		if (!find_typed_file(task, fd, &file) || !(address = lket_address_of(file)))
			return 0;
		return name_by_signature(address, signature_of_typed(file));
	}
	struct fdtable *table = task->files->fdt;
	u32 size = table->max_fds;

	if (!settings.reads_files_in_blocks)
		return name_file(file_in_table(table, fd, size));
	if (size == FIRST_DESCRIPTORS && (id = named_among_first(fd)))
		return id;
	if (fd >= size)
		return 0;
	bpf_probe_read_kernel(&address, sizeof(address), table->fd + fd);
	return address ? name_by_signature(address, signature_by_block_reads((void *)address)) : 0;
}

#endif
