/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the devices, files and cgroups that events refer to by number, before their first
 * use and again when they change.
 */
#ifndef LKET_BPF_NAMES_H
#define LKET_BPF_NAMES_H

#include "bpf/paths.h"
#include "bpf/sockets.h"

#define DEVICE_INDEX(number) (lket_mix(0, number) % SMALL_SLOTS)

INLINE u64 *device_slot(u32 number)
{
	return &tables.device_signatures[DEVICE_INDEX(number)];
}

__noinline int learn_nvme_key(u32 number, u64 disk)
{
	char name[16] = "";

	bpf_core_read(name, sizeof(name), &((struct gendisk *)disk)->disk_name);
	tables.nvme_keys[DEVICE_INDEX(number)] = lket_nvme_key(name);
	return 0;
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
	if (settings.device_filter_count)
		learn_nvme_key(number, (u64)disk);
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

	bool is_named = settings.sees_submissions && !settings.device_filter_count &&
			*named_device_slot(number) == number;

	return is_named ? number : name_disk(disk);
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
	record->type = BPF_CORE_READ(inode, i_mode) >> 12;
	if (settings.trigger_ns &&
	    (record->type == LKET_FILE_TYPE_REGULAR || record->type == LKET_FILE_TYPE_BLOCK_DEVICE))
		tables.stored_files[id % FILE_SLOTS] = id;
	u64 end = size;

	barrier_var(end);
	if (end <= SCRATCH_SIZE - sizeof(struct lket_file_tail)) {
		struct lket_file_tail *tail = (void *)(scratch->record + end);

		WHOLE(tail->file_system) = BPF_CORE_READ(inode, i_sb, s_magic);
		WHOLE(tail->special_device) = BPF_CORE_READ(inode, i_rdev);
		size += sizeof(*tail);
	}
	if (send_scratch(level, LKET_ID_FILE, size, LKET_NO_TID, 0)) {
		tables.file_ids[id % FILE_SLOTS] = lket_file_itself(id);
		tables.file_signatures[id % FILE_SLOTS] = signature + id;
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

/* `real_inode` is 0 unless the file is an overlay's. */
__noinline u64 name_file_anew(u64 address, u64 real_inode, u64 signature)
{
	struct file *file = (void *)address;
	struct inode *inode = real_inode ? (void *)real_inode : BPF_CORE_READ(file, f_inode);
	u8 type = BPF_CORE_READ(inode, i_mode) >> 12;
	u64 id = id_of_inode(inode);

	/* Event and timer descriptors, among others, share one inode that has no type. */
	if (!type)
		id = lket_file_id(0, 0, id, id_of_address((u64)BPF_CORE_READ(file, f_op)));
	if (type != LKET_FILE_TYPE_SOCKET)
		id = lket_named_file_id(id, id_of_address(signature));
	if (tables.file_signatures[id % FILE_SLOTS] != signature + id)
		announce_file(id, (u64)inode, address, signature);
	tables.files_by_signature[signature % FILE_SLOTS] = id;
	return id;
}

/*
 * Changes with the file, its name, or its folder's. An inode's memory is reused at once, and pipes
 * and sockets have no generation to tell by.
 */
#define SIGNATURE_OF(file, READ, ADDRESS)                                                          \
	({                                                                                         \
		struct inode *inode = READ(file, f_inode);                                         \
		struct dentry *entry = READ(file, f_path.dentry), *folder = READ(entry, d_parent); \
		u64 instance = READ(inode, i_generation) ?: READ(inode, i_ino);                    \
		u64 names = (u64)READ(folder, d_name.hash) << 32 | READ(entry, d_name.hash);       \
                                                                                                   \
		lket_mix(lket_mix(ADDRESS(inode) + !READ(entry, d_hash.pprev),                     \
				  names + ADDRESS(READ(file, f_op))),                              \
			 (ADDRESS(folder) ^ ADDRESS(READ(file, f_path.mnt))) + (instance << 32));  \
	})

/* Returns the id. A socket that has yet to connect is named again when it is next used. */
__noinline u64 name_if_socket(u64 id, u64 file)
{
	if (BPF_CORE_READ((struct file *)file, f_inode, i_sb, s_magic) == SOCKFS_MAGIC &&
	    announce_socket(id, file))
		tables.file_signatures[id % FILE_SLOTS] = 0;
	return id;
}

/* 0 unless the file has been named with that signature. */
INLINE u64 named_file(u64 signature)
{
	u64 id = tables.files_by_signature[signature % FILE_SLOTS];

	return tables.file_signatures[id % FILE_SLOTS] == signature + id ? id : 0;
}

/* An overlay's file is never found at once: its signature takes in the file beneath. */
INLINE u64 name_by_signature(u64 address, u64 signature)
{
	u64 id = named_file(signature), real_inode = 0;

	if (__builtin_expect(id != 0, true))
		return id;
	if (BPF_CORE_READ((struct file *)address, f_inode, i_sb, s_magic) ==
	    OVERLAYFS_SUPER_MAGIC) {
		real_inode = real_inode_of(address);
		signature += real_inode >> 4;
		id = named_file(signature);
	}
	return id ?: name_if_socket(name_file_anew(address, real_inode, signature), address);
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
