/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the devices, files and cgroups that events refer to by number, before their first
 * use and again when they change.
 */
#ifndef LKET_BPF_NAMES_H
#define LKET_BPF_NAMES_H

#include <linux/magic.h>

#include "bpf/sockets.h"

#define LONGEST_COMPONENT 255
#define MAX_COMPONENTS 2048

INLINE u64 *device_slot(u32 number)
{
	return &tables.device_signatures[lket_mix(0, number) % SMALL_SLOTS];
}

INLINE u32 *named_device_slot(u32 number)
{
	return &tables.named_devices[(u64)(number ^ number >> 14) % SMALL_SLOTS];
}

INLINE u64 device_signature(u32 number, u64 generation, u64 elevator, u32 depth)
{
	return lket_mix(lket_mix(generation, elevator), (u64)depth << 32 | number);
}

/* Returns the number of the block device at `address`. */
__noinline u32 name_device(u64 address)
{
	struct block_device *device = (void *)address;
	struct gendisk *disk = BPF_CORE_READ(device, bd_disk);
	struct request_queue *queue = BPF_CORE_READ(disk, queue);
	struct elevator_queue *elevator = BPF_CORE_READ(queue, elevator);
	u32 number = BPF_CORE_READ(device, bd_dev), depth = 0;
	char none[] = "none";

	bpf_core_read(&depth, sizeof(depth), &queue->nr_requests);
	u64 signature =
		device_signature(number, BPF_CORE_READ(disk, diskseq), (u64)elevator, depth);

	if (!number || *device_slot(number) == signature)
		return number;
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return number;
	struct lket_device *record = (void *)scratch->record;

	record->device = number;
	record->disk = BPF_CORE_READ(disk, part0, bd_dev);
	record->depth = BPF_CORE_READ(queue, mq_ops) ? depth : 0;
	record->partition = partition_number(device);
	u32 size = put_kernel_text(level, sizeof(*record), (u64)disk->disk_name, 32);

	size = put_kernel_text(level, size,
			       elevator ? (u64)BPF_CORE_READ(elevator, type, elevator_name)
					: address_of(none),
			       32);
	if (send_scratch(level, LKET_ID_DEVICE, size, LKET_NO_TID, 0)) {
		*device_slot(number) = signature;
		*named_device_slot(number) = number;
	}
	return number;
}

/* The same for a whole disk, with plain loads while nothing has changed. */
INLINE u32 name_disk(struct gendisk *disk)
{
	u32 number = disk->part0->bd_dev;
	u64 signature = device_signature(number, disk->diskseq, address_of(disk->queue->elevator),
					 disk->queue->nr_requests);

	if (unlikely(number && *device_slot(number) != signature))
		name_device(address_of(disk->part0));
	return number;
}

/* For the later events of an I/O, which need not look for changes again. */
INLINE u32 name_disk_again(struct gendisk *disk)
{
	u32 number = disk->part0->bd_dev;

	return settings.sees_submissions && *named_device_slot(number) == number ? number
										 : name_disk(disk);
}

/* A path is built backwards, from the end of the scratch space's second third. */
#define PATH_END (2 * LKET_MAX_PATH)

struct walk {
	u64 level;
	u64 start; /* of what has been built */
	u64 node, mount, root_node, root_mount;
	u64 complete;
};

INLINE bool prepend(struct walk *walk, const void *name, u64 length)
{
	struct scratch *scratch = scratch_at(walk->level);
	u64 start = walk->start - length - 1;

	if (!scratch || length > LONGEST_COMPONENT || start <= PATH_END - LKET_MAX_PATH ||
	    start >= PATH_END)
		return false;
	/* The compiler checks that range on a copy, which tells the verifier nothing. */
	barrier_var(start);
	start &= PATH_END - 1;
	scratch->record[start] = '/';
	walk->start = start;
	barrier_var(length); /* or the compiler drops the mask that the verifier needs */
	return !bpf_probe_read_kernel(scratch->record + start + 1, length & LONGEST_COMPONENT,
				      name);
}

static long step_to_parent(u32 index, struct walk *walk)
{
	struct dentry *entry = (void *)walk->node, *parent = BPF_CORE_READ(entry, d_parent);
	struct vfsmount *visible = (void *)walk->mount;
	struct mount *mount = (void *)visible - bpf_core_field_offset(struct mount, mnt);

	if (walk->node == walk->root_node && walk->mount == walk->root_mount)
		return walk->complete = true;
	if (entry == BPF_CORE_READ(visible, mnt_root)) {
		struct mount *above = BPF_CORE_READ(mount, mnt_parent);

		walk->node = (u64)BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = (u64)above + bpf_core_field_offset(struct mount, mnt);
		return walk->complete = above == mount;
	}
	walk->node = (u64)parent;
	walk->complete = entry == parent;
	return !prepend(walk, BPF_CORE_READ(entry, d_name.name),
			BPF_CORE_READ(entry, d_name.hash_len) >> 32) ||
	       entry == parent;
}

/* Returns the address of the text, or 0. */
INLINE u64 finish_walk(struct walk *walk, struct scratch *scratch)
{
	if (walk->start == PATH_END)
		prepend(walk, scratch, 0);
	return walk->complete ? address_of(scratch->record) + walk->start : 0;
}

/* What the kernel's d_path() would give, which a tracing program may not call. */
__noinline u64 build_path(u32 level, u64 address)
{
	struct file *file = (void *)address;
	struct dentry *entry = BPF_CORE_READ(file, f_path.dentry);
	struct vfsmount *mount = BPF_CORE_READ(file, f_path.mnt);
	struct scratch *scratch = scratch_at(level);
	struct task_struct *task = current_task();
	bool is_root = entry == BPF_CORE_READ(entry, d_parent);
	bool is_pseudo = is_root && BPF_CORE_READ(entry, d_op, d_dname) &&
			 entry != BPF_CORE_READ(mount, mnt_root);

	if (!scratch)
		return 0;
	char *end = (char *)scratch->record + PATH_END;
	u64 magic = is_pseudo ? BPF_CORE_READ(file, f_inode, i_sb, s_magic) : 0;

	if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC || magic == ANON_INODE_FS_MAGIC) {
		u64 inode = BPF_CORE_READ(file, f_inode, i_ino);
		u64 name = (u64)BPF_CORE_READ(entry, d_name.name);
		static const char pipe[] = "pipe:[%lu]", socket[] = "socket:[%lu]",
				  other[] = "anon_inode:%s";

		if (magic == PIPEFS_MAGIC)
			bpf_snprintf(end, 64, pipe, &inode, sizeof(inode));
		else if (magic == SOCKFS_MAGIC)
			bpf_snprintf(end, 64, socket, &inode, sizeof(inode));
		else
			bpf_snprintf(end, 64, other, &name, sizeof(name));
		return address_of(end);
	}
	struct walk walk = { .level = level,
			     .start = PATH_END,
			     .node = (u64)entry,
			     .mount = (u64)mount,
			     .root_node = address_of(task->fs->root.dentry),
			     .root_mount = address_of(task->fs->root.mnt) };

	__builtin_memcpy(end, " (deleted)", sizeof(" (deleted)"));
	if (!is_pseudo && (is_root || BPF_CORE_READ(entry, d_hash.pprev)))
		*end = '\0';
	bpf_loop(MAX_COMPONENTS, step_to_parent, &walk, 0);
	return finish_walk(&walk, scratch);
}

/* A file system that may span several devices has a number of its own, and the name of one. */
__noinline int name_file_system(u64 address)
{
	struct super_block *system = (void *)address;
	u32 number = BPF_CORE_READ(system, s_dev);

	if (*device_slot(number) == address)
		return 0;
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_device *record = (void *)scratch->record;

	record->device = record->disk = number;
	record->depth = record->partition = 0;
	if (send_scratch(level, LKET_ID_DEVICE,
			 put_kernel_text(level, sizeof(*record), (u64)system->s_id, 31),
			 LKET_NO_TID, 0))
		*device_slot(number) = address;
	return 0;
}

/* `file` is 0 for an inode whose path is not known, or is none of the trace's business. */
INLINE int announce_file(u64 id, u64 inode_address, u64 file, u64 signature)
{
	struct inode *inode = (void *)inode_address;
	struct block_device *device = BPF_CORE_READ(inode, i_sb, s_bdev);

	if (device)
		name_device((u64)device);
	else if (BPF_CORE_READ(inode, i_sb, s_magic) == BTRFS_SUPER_MAGIC)
		name_file_system((u64)BPF_CORE_READ(inode, i_sb));
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_file *record = (void *)scratch->record;
	u32 size = put_kernel_text(level, sizeof(*record), file ? build_path(level, file) : 0,
				   LKET_MAX_PATH);

	record->file = id;
	record->device = BPF_CORE_READ(inode, i_sb, s_dev);
	record->inode = BPF_CORE_READ(inode, i_ino);
	tables.file_types[id % FILE_SLOTS] = record->type = BPF_CORE_READ(inode, i_mode) >> 12;
	u64 end = size;

	barrier_var(end);
	if (end <= SCRATCH_SIZE - sizeof(struct lket_file_tail)) {
		struct lket_file_tail *tail = (void *)(scratch->record + end);

		WHOLE(tail->file_system) = BPF_CORE_READ(inode, i_sb, s_magic);
		WHOLE(tail->special_device) = BPF_CORE_READ(inode, i_rdev);
		size += sizeof(*tail);
	}
	if (send_scratch(level, LKET_ID_FILE, size, LKET_NO_TID, 0)) {
		tables.file_ids[id % FILE_SLOTS] = id;
		tables.file_signatures[id % FILE_SLOTS] = signature;
	}
	return 0;
}

/* These three return the file's id, or 0 if there is none. */
__noinline u64 name_inode(u64 address)
{
	u64 id = id_of_inode((void *)address);

	if (address && tables.file_ids[id % FILE_SLOTS] != id)
		announce_file(id, address, 0, 0);
	return address ? id : 0;
}

__noinline u64 name_file_anew(u64 address, u64 signature)
{
	struct file *file = (void *)address;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	/* Event and timer descriptors, among others, share one inode that has no type. */
	u64 id = lket_file_id(BPF_CORE_READ(inode, i_sb, s_dev), BPF_CORE_READ(inode, i_generation),
			      BPF_CORE_READ(inode, i_mode) >> 12
				      ? BPF_CORE_READ(inode, i_ino)
				      : id_of_address((u64)BPF_CORE_READ(file, f_op)));

	if (tables.file_signatures[id % FILE_SLOTS] != signature)
		announce_file(id, (u64)inode, address, signature);
	tables.files_by_signature[signature % FILE_SLOTS] = id;
	return id;
}

/* An inode's memory is reused at once. Pipes and sockets have no generation to tell by. */
#define SIGNATURE_OF(file, READ, ADDRESS)                                                          \
	({                                                                                         \
		struct inode *inode = READ(file, f_inode);                                         \
		struct dentry *entry = READ(file, f_path.dentry);                                  \
		u64 instance = READ(inode, i_generation) ?: READ(inode, i_ino);                    \
                                                                                                   \
		lket_mix(lket_mix(ADDRESS(inode) + !READ(entry, d_hash.pprev),                     \
				  READ(entry, d_name.hash) + ADDRESS(READ(file, f_op))),           \
			 (ADDRESS(READ(entry, d_parent)) ^ ADDRESS(READ(file, f_path.mnt))) +      \
				 (instance << 32));                                                \
	})

/* Returns the id. A socket that has yet to connect is named again when it is next used. */
__noinline u64 name_if_socket(u64 id, u64 file)
{
	if (BPF_CORE_READ((struct file *)file, f_inode, i_sb, s_magic) == SOCKFS_MAGIC &&
	    announce_socket(id, file))
		tables.file_signatures[id % FILE_SLOTS] = 0;
	return id;
}

INLINE u64 name_by_signature(u64 address, u64 signature)
{
	u64 id = tables.files_by_signature[signature % FILE_SLOTS];

	return tables.file_signatures[id % FILE_SLOTS] == signature
		       ? id
		       : name_if_socket(name_file_anew(address, signature), address);
}

__noinline u64 name_file(u64 address)
{
	struct file *file = (void *)address;

	if (!address || !BPF_CORE_READ(file, f_inode))
		return 0;
	return name_by_signature(address, SIGNATURE_OF(file, BPF_CORE_READ, (u64)));
}

#define LOAD(pointer, member) ((pointer)->member)
#define FILE_AT(fd)                                                                                \
	case fd:                                                                                   \
		file = files->fd_array[fd];                                                        \
		barrier_var(file);                                                                 \
		break;
#define FOUR_FILES(fd) FILE_AT(fd) FILE_AT(fd + 1) FILE_AT(fd + 2) FILE_AT(fd + 3)
#define SIXTEEN_FILES(fd) FOUR_FILES(fd) FOUR_FILES(fd + 4) FOUR_FILES(fd + 8) FOUR_FILES(fd + 12)

/*
 * While a process has few descriptors, their table is part of a structure. At a constant index the
 * verifier then knows the file's type, and allows plain loads, which cost a tenth of a helper's.
 */
__noinline u64 name_descriptor(u32 fd)
{
	struct files_struct *files = current_task()->files;
	struct fdtable *table = files->fdt;
	struct file *file;
	u64 address = 0;

	if (table->max_fds != FIRST_DESCRIPTORS) {
		if (fd < table->max_fds)
			bpf_probe_read_kernel(&address, sizeof(address),
					      BPF_CORE_READ(table, fd) + fd);
		return name_file(address);
	}
	switch (fd) {
		/* clang-format off */
	SIXTEEN_FILES(0) SIXTEEN_FILES(16) SIXTEEN_FILES(32) SIXTEEN_FILES(48)
			/* clang-format on */
			default : return 0;
	}
	address = address_of(file);
	return address ? name_by_signature(address, SIGNATURE_OF(file, LOAD, address_of)) : 0;
}

static long step_to_parent_cgroup(u32 index, struct walk *walk)
{
	struct kernfs_node *node = (void *)walk->node;
	struct scratch *scratch = scratch_at(walk->level);

	walk->node = (u64)node_parent(node);
	walk->complete = !walk->node;
	if (!scratch || !walk->node)
		return true;
	long size = bpf_probe_read_kernel_str(scratch->record, LONGEST_COMPONENT + 1,
					      BPF_CORE_READ(node, name));

	return !prepend(walk, scratch->record, size - 1);
}

__noinline int announce_cgroup(u64 id, u64 node)
{
	struct walk walk = { .level = claim_scratch(0), .start = PATH_END, .node = node };
	u32 level = walk.level;
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_cgroup *record = (void *)scratch->record;

	scratch->record[PATH_END] = '\0';
	bpf_loop(MAX_COMPONENTS, step_to_parent_cgroup, &walk, 0);
	u32 size =
		put_kernel_text(level, sizeof(*record), finish_walk(&walk, scratch), LKET_MAX_PATH);

	record->cgroup = id;
	if (send_scratch(level, LKET_ID_CGROUP, size, LKET_NO_TID, 0))
		tables.named_cgroups[id % SMALL_SLOTS] = id;
	return 0;
}

/* For the cgroup that has a limit, which may be in a hierarchy of version 1. */
__noinline u64 name_cgroup(u64 address)
{
	struct cgroup *cgroup = (void *)address;
	struct kernfs_node *node = BPF_CORE_READ(cgroup, kn);
	u64 id = lket_cgroup_id(BPF_CORE_READ(node, id), BPF_CORE_READ(cgroup, root, hierarchy_id));

	if (tables.named_cgroups[id % SMALL_SLOTS] != id)
		announce_cgroup(id, (u64)node);
	return id;
}

INLINE u64 name_cgroup_of(struct bio *bio)
{
	if (!bpf_core_field_exists(bio->bi_blkg))
		return 0;
	struct kernfs_node *node = bio->bi_blkg->blkcg->css.cgroup->kn;
	u64 id = node->id;

	if (unlikely(id && tables.named_cgroups[id % SMALL_SLOTS] != id))
		announce_cgroup(id, address_of(node));
	return id;
}

#endif
