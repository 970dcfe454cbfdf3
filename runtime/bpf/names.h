/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the devices, files and cgroups that events refer to by number, before their first
 * use and again when they change.
 */
#ifndef LKET_BPF_NAMES_H
#define LKET_BPF_NAMES_H

#include "bpf/inodes.h"
#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/paths.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/block.h"
#include "kernel/files.h"
#include "kernel/values.h"

#define DEVICE_INDEX(number) (lket_mix(0, number) % SMALL_SLOTS)

LKET_INLINE u64 *device_slot(u32 number)
{
	return &TABLE(device_signatures)[DEVICE_INDEX(number)];
}

/* Static, so that it is verified only with --device. */
static __noinline int learn_nvme_key(u32 number, u64 disk)
{
	char name[16] = "";

	bpf_core_read(name, sizeof(name), &((struct gendisk *)disk)->disk_name);
	TABLE(nvme_keys)[DEVICE_INDEX(number)] = lket_nvme_key(name);
	return 0;
}

LKET_INLINE u32 *named_device_slot(u32 number)
{
	return &TABLE(named_devices)[(u64)(number ^ number >> 14) % SMALL_SLOTS];
}

LKET_INLINE u64 device_signature(u32 number, u64 generation, u64 elevator, u32 depth)
{
	return lket_mix(generation << 32 | elevator, (u64)depth << 32 | number);
}

/* Returns the number of the block device at `address`. */
__noinline u32 name_device(u64 address)
{
	struct block_device *device = (void *)address;
	struct gendisk *disk = LKET_PEEK(device, bd_disk);
	struct request_queue *queue = LKET_PEEK(disk, queue);
	struct elevator_queue *elevator = LKET_PEEK(queue, elevator);
	u32 number = LKET_PEEK(device, bd_dev), depth = 0;
	char none[] = "none";

	bpf_core_read(&depth, sizeof(depth), &queue->nr_requests);
	u64 signature =
		device_signature(number, LKET_PEEK(disk, diskseq), (u32)(u64)elevator, depth);

	if (!number || *device_slot(number) == signature)
		return number;
	if (settings.device_filter_count)
		learn_nvme_key(number, (u64)disk);
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return number;
	struct lket_device *record = (void *)scratch->record;

	lket_read_device(record, device, disk, queue);
	u32 size = put_kernel_text(level, sizeof(*record), (u64)disk->disk_name, 32);

	size = put_kernel_text(level, size,
			       elevator ? (u64)LKET_PEEK(elevator, type, elevator_name)
					: lket_address_of(none),
			       32);
	if (send_scratch(level, LKET_ID_DEVICE, size, LKET_NO_TID, 0)) {
		*device_slot(number) = signature;
		*named_device_slot(number) = number;
	}
	return number;
}

/* The same for a whole disk, with plain loads while nothing has changed. */
LKET_INLINE u32 name_disk(struct gendisk *disk)
{
	u32 number = disk->part0->bd_dev;
	u64 signature =
		device_signature(number, disk->diskseq, low_half((u64)disk->queue->elevator),
				 disk->queue->nr_requests);

	if (unlikely(number && *device_slot(number) != signature))
		name_device(lket_address_of(disk->part0));
	return number;
}

/*
 * As name_disk(), for a request. Its bio has usually named the disk just before, so this checks
 * only that the disk has been named at all.
 */
LKET_INLINE u32 name_disk_again(struct gendisk *disk)
{
	u32 number = disk->part0->bd_dev;

	if (unlikely(*named_device_slot(number) != number))
		name_device(lket_address_of(disk->part0));
	return number;
}

/* A file system that may span several devices has a number of its own, and the name of one. */
__noinline int name_file_system(u64 address)
{
	struct super_block *system = (void *)address;
	u32 number = LKET_PEEK(system, s_dev);

	if (*device_slot(number) == address)
		return 0;
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_device *record = (void *)scratch->record;

	LKET_UNPACKED(record->device) = LKET_UNPACKED(record->disk) = number;
	LKET_UNPACKED(record->depth) = LKET_UNPACKED(record->partition) = 0;
	if (send_scratch(level, LKET_ID_DEVICE,
			 put_kernel_text(level, sizeof(*record), (u64)system->s_id, 31),
			 LKET_NO_TID, 0))
		*device_slot(number) = address;
	return 0;
}

#define STORED_TYPES                                                                               \
	(1 << LKET_FILE_TYPE_REGULAR | 1 << LKET_FILE_TYPE_BLOCK_DEVICE |                          \
	 1 << LKET_FILE_TYPE_DIRECTORY)

/* A file's device is named before the file. */
LKET_INLINE void name_device_of(struct inode *inode)
{
	struct super_block *system = LKET_PEEK(inode, i_sb);
	struct block_device *device = LKET_PEEK(system, s_bdev);

	if (device)
		name_device((u64)device);
	else if (LKET_PEEK(system, s_magic) == BTRFS_SUPER_MAGIC)
		name_file_system((u64)system);
}

/*
 * Frees the scratch space. `path` is 0 if it is not known, or if no traced process has used the
 * file.
 */
__noinline int announce_file(u32 level, u64 id, u64 inode_address, u64 path, u64 signature)
{
	struct inode *inode = (void *)inode_address;
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_file *record = (void *)scratch->record;
	u32 size = put_kernel_text(level, sizeof(*record), path, LKET_MAX_PATH);

	lket_read_file(record, id, inode);
	if ((settings.trigger_ns || settings.is_light) && STORED_TYPES >> record->type & 1)
		FILE_SLOT(id).stored = id;
	u64 end = size;

	barrier_var(end);
	if (end <= SCRATCH_SIZE - sizeof(struct lket_file_tail)) {
		lket_read_file_tail((void *)(scratch->record + end), inode);
		size += sizeof(struct lket_file_tail);
	}
	if (send_scratch(level, LKET_ID_FILE, size, LKET_NO_TID, 0)) {
		FILE_SLOT(id).id = lket_file_itself(id);
		FILE_SLOT(id).signature = signature + id;
	}
	return 0;
}

/* Returns the file's id, or 0 if there is none. */
__noinline u64 name_inode(u64 address)
{
	u64 id = id_of_inode((void *)address);

	if (address && FILE_SLOT(id).id != id) {
		name_device_of((void *)address);
		announce_file(claim_scratch(0), id, address, 0, 0);
	}
	return address ? id : 0;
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
					      LKET_PEEK(node, name));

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

	LKET_UNPACKED(record->cgroup) = id;
	if (send_scratch(level, LKET_ID_CGROUP, size, LKET_NO_TID, 0))
		TABLE(named_cgroups)[id % LKET_CGROUP_SLOTS] = id;
	return 0;
}

/* Returns the id of a cgroup, which may be in a hierarchy of version 1. */
__noinline u64 name_cgroup(u64 address)
{
	struct cgroup *cgroup = (void *)address;
	struct kernfs_node *node = LKET_PEEK(cgroup, kn);
	u64 id = lket_cgroup_id(LKET_PEEK(node, id), LKET_PEEK(cgroup, root, hierarchy_id));

	if (TABLE(named_cgroups)[id % LKET_CGROUP_SLOTS] != id)
		announce_cgroup(id, (u64)node);
	return id;
}

LKET_INLINE u64 name_cgroup_of(struct bio *bio)
{
	if (!bpf_core_field_exists(bio->bi_blkg))
		return 0;
	struct cgroup *cgroup = bio->bi_blkg->blkcg->css.cgroup;
	struct kernfs_node *node = cgroup->kn;
	u64 id = lket_cgroup_id(node->id, cgroup->root->hierarchy_id);

	if (unlikely(id && TABLE(named_cgroups)[id % LKET_CGROUP_SLOTS] != id))
		announce_cgroup(id, lket_address_of(node));
	return id;
}

#endif
