/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Events refer to tasks, devices, files, cgroups and stacks by number. A record that names one is
 * written before its first use, and again when it changes.
 *
 * To know when that is, each kind has a direct-mapped table of signatures: hashes of what was last
 * written. A collision only repeats a record. Every signature includes lket_salt, so changing that
 * has everything named again, which is needed after a loss or a rotation.
 */
#ifndef LKET_MODULE_NAMES_H
#define LKET_MODULE_NAMES_H

#include "format/display.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/block.h"
#include "kernel/files.h"
#include "kernel/tasks.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/inodes.h"
#include "module/kernel.h"
#include "module/records.h"
#include "module/sockets.h"
#include "module/stream.h"
#include "module/texts.h"

static u64 lket_task_signatures[LKET_TASK_SLOTS];
static u64 lket_file_signatures[LKET_FILE_SLOTS];
static struct lket_known_path {
	u32 hash;
	u32 renames; /* the kernel's count when the path was last looked at */
} lket_known_paths[LKET_FILE_SLOTS];
static u64 lket_named_inodes[LKET_FILE_SLOTS];
static u64 lket_named_cgroups[LKET_CGROUP_SLOTS];
static u64 lket_named_stacks[LKET_STACK_SLOTS];
static u64 lket_device_signatures[LKET_DEVICE_SLOTS];

/* Device-mapper devices, by minor number, whose names are still to be looked up. */
#define LKET_MAPPED_MINORS 65536

static DECLARE_BITMAP(lket_pending_aliases, LKET_MAPPED_MINORS);
static bool lket_has_pending_aliases;

static void lket_request_alias(const char *disk_name)
{
	unsigned int minor;

	if (strncmp(disk_name, "dm-", 3) || kstrtouint(disk_name + 3, 10, &minor) ||
	    minor >= LKET_MAPPED_MINORS)
		return;
	set_bit(minor, lket_pending_aliases);
	smp_store_release(&lket_has_pending_aliases, true);
}

static __always_inline u64 lket_task_signature(struct task_struct *task)
{
	u64 comm[2];

	memcpy(comm, task->comm, sizeof(comm));
	return lket_mix(lket_mix(task->start_time + task->pid, comm[0]), comm[1]) +
	       READ_ONCE(lket_salt);
}

static noinline void lket_announce_task(struct lket_stream *stream, struct task_struct *task,
					const char *comm)
{
	struct lket_task *record = lket_append(stream, LKET_ID_TASK, sizeof(*record));

	lket_read_task(record, task, task->pid);
	/* A new salt has a task named again, perhaps in its very last switch. */
	if (!pid_alive(task))
		record->ppid = 0;
	lket_put_text(stream, &record->header, comm, TASK_COMM_LEN - 1);
	lket_cache_task(task, comm);
}

static __always_inline void lket_name_task(struct lket_stream *stream, struct task_struct *task)
{
	u64 *slot = &lket_task_signatures[task->pid % LKET_TASK_SLOTS];
	u64 signature = lket_task_signature(task);

	/* Every CPU has its own task 0, which readers know. */
	if (unlikely(READ_ONCE(*slot) != signature) && task->pid) {
		lket_announce_task(stream, task, task->comm);
		smp_store_release(slot, signature);
	}
}

/* Returns the number of `device`, which is a disk or one of its partitions. */
static u32 lket_name_device(struct lket_stream *stream, struct block_device *device)
{
	struct gendisk *disk = device->bd_disk;
	struct request_queue *queue = disk->queue;
	u32 depth = queue_is_mq(queue) ? queue->nr_requests : 0;
	u64 *slot = &lket_device_signatures[lket_device_slot(device->bd_dev)];
	u64 signature = lket_mix(lket_mix(disk->diskseq, (unsigned long)queue->elevator),
				 (u64)depth << 32 | device->bd_dev) +
			READ_ONCE(lket_salt);
	char scheduler[LKET_SCHEDULER_NAME];

	if (likely(READ_ONCE(*slot) == signature))
		return device->bd_dev;
	struct lket_device *record = lket_append(stream, LKET_ID_DEVICE, sizeof(*record));

	lket_read_device(record, device, disk, queue);
	lket_put_text(stream, &record->header, disk->disk_name, DISK_NAME_LEN);
	bool is_known = lket_scheduler_name(queue, scheduler);

	lket_put_text(stream, &record->header, is_known ? scheduler : NULL, sizeof(scheduler));
	lket_cache_device(device->bd_dev, disk->disk_name, record->partition,
			  is_known ? scheduler : "");
	lket_request_alias(disk->disk_name);
	smp_store_release(slot, signature);
	return device->bd_dev;
}

static inline u32 lket_name_disk(struct lket_stream *stream, struct gendisk *disk)
{
	return disk ? lket_name_device(stream, disk->part0) : 0;
}

/* Who last dirtied a file. There is no lock, so `check` is a checksum that shows a torn write. */
struct lket_dirtier_slot {
	u64 file;
	u32 tid, pid, ppid, unused;
	char comm[TASK_COMM_LEN];
	u64 check;
};

static struct lket_dirtier_slot lket_dirtiers[LKET_FILE_SLOTS];

static u64 lket_dirtier_check(const struct lket_dirtier_slot *slot)
{
	return lket_mix_bytes(1, slot, offsetof(struct lket_dirtier_slot, check));
}

/* As in the converter, only a process counts. */
static void lket_remember_dirtier(u64 file)
{
	struct lket_dirtier_slot slot = { file, current->pid, current->tgid,
					  lket_parent_of(current) };

	if (!in_task() || slot.ppid == LKET_KTHREADD)
		return;
	memcpy(slot.comm, current->comm, sizeof(slot.comm));
	slot.check = lket_dirtier_check(&slot);
	lket_dirtiers[file % LKET_FILE_SLOTS] = slot;
}

/*
 * Repeats who dirtied the file. By the time of the write-back, SystemTap may have rotated away the
 * file that has the original event.
 */
static noinline void lket_repeat_dirtier(struct lket_stream *stream, u64 file)
{
	struct lket_dirtier_slot slot = lket_dirtiers[file % LKET_FILE_SLOTS];

	barrier(); /* so that the copy is checked, and not the slot */
	if (slot.file != file || slot.check != lket_dirtier_check(&slot))
		return;
	struct lket_dirtier *record = lket_append(stream, LKET_ID_DIRTIER, sizeof(*record));

	record->file = file;
	record->tid = slot.tid;
	record->pid = slot.pid;
	record->ppid = slot.ppid;
	lket_put_text(stream, &record->header, slot.comm, TASK_COMM_LEN - 1);
}

/* A file system that may span several devices has a number of its own, and the name of one. */
static void lket_name_file_system(struct lket_stream *stream, struct super_block *system)
{
	u64 *slot = &lket_device_signatures[lket_device_slot(system->s_dev)];
	u64 signature = (unsigned long)system + READ_ONCE(lket_salt);

	if (READ_ONCE(*slot) == signature)
		return;
	struct lket_device *record = lket_append(stream, LKET_ID_DEVICE, sizeof(*record));

	record->device = record->disk = system->s_dev;
	record->depth = record->partition = 0;
	lket_put_text(stream, &record->header, system->s_id, sizeof(system->s_id));
	lket_cache_device(system->s_dev, system->s_id, 0, "");
	smp_store_release(slot, signature);
}

static inline bool lket_is_named(u64 file)
{
	return READ_ONCE(lket_named_inodes[file % LKET_FILE_SLOTS]) == file + READ_ONCE(lket_salt);
}

static struct lket_file *lket_append_file(struct lket_stream *stream, u64 id, struct inode *inode)
{
	if (inode->i_sb->s_bdev)
		lket_name_device(stream, inode->i_sb->s_bdev);
	else if (inode->i_sb->s_magic == BTRFS_SUPER_MAGIC)
		lket_name_file_system(stream, inode->i_sb);
	lket_repeat_dirtier(stream, lket_file_itself(id));
	struct lket_file *record = lket_append(stream, LKET_ID_FILE, sizeof(*record));

	lket_read_file(record, id, inode);
	return record;
}

static void lket_put_file_tail(struct lket_stream *stream, struct lket_file *record,
			       const char *path, struct inode *inode)
{
	lket_cache_file(record->file, path, inode); /* the path may lie where the record goes on */
	lket_put_text(stream, &record->header, path, LKET_MAX_PATH);
	lket_read_file_tail(lket_grow(stream, &record->header, sizeof(struct lket_file_tail)),
			    inode);
	smp_store_release(&lket_named_inodes[record->file % LKET_FILE_SLOTS],
			  lket_file_itself(record->file) + READ_ONCE(lket_salt));
}

/* Names a file without its path, which is not known or belongs to no traced process. */
static u64 lket_name_inode(struct lket_stream *stream, struct inode *inode)
{
	u64 id = lket_id_of_inode(inode);

	if (!lket_is_named(id)) {
		lket_put_file_tail(stream, lket_append_file(stream, id, inode), NULL, inode);
		WRITE_ONCE(lket_file_signatures[id % LKET_FILE_SLOTS], 0);
	}
	return id;
}

static inline u32 lket_renames(void)
{
	return raw_read_seqcount(&rename_lock.seqcount);
}

/* d_path() builds its result at the end of the space that it is given. NULL if it fails. */
static char *lket_look_up_path(struct lket_stream *stream, struct file *file,
			       struct lket_known_path *known)
{
	u32 renames = lket_renames();
	char *path =
		d_path(lket_user_path(file), stream->payload + stream->used + 2, LKET_MAX_PATH);

	*known = (struct lket_known_path){ IS_ERR(path) ? 0 : lket_mix_bytes(0, path, strlen(path)),
					   renames };
	return IS_ERR(path) ? NULL : path;
}

/*
 * A signature covers only the nearest folder. After any rename on the machine, this compares the
 * whole path.
 */
static noinline bool lket_has_moved(struct lket_stream *stream, struct file *file,
				    struct lket_known_path *known)
{
	struct lket_known_path now;

	lket_look_up_path(stream, file, &now);
	if (now.hash != known->hash)
		return true;
	known->renames = now.renames;
	return false;
}

/* Returns the id of an open file. The caller holds none of the locks that d_path() takes. */
static u64 lket_name_file(struct lket_stream *stream, struct file *file)
{
	struct dentry *entry = file->f_path.dentry;
	struct inode *inode = lket_inode_of(file);
	u64 id = lket_id_of_inode(inode);

	/*
	 * Epoll, event and timer descriptors share one inode that has no type. Each needs its own
	 * id.
	 */
	if (unlikely(!(inode->i_mode & S_IFMT)))
		id = lket_file_id(0, 0, id, lket_id_of(file->f_op) + lket_id_of(entry));
	u64 *slot = &lket_file_signatures[id % LKET_FILE_SLOTS];
	struct dentry *folder = READ_ONCE(entry->d_parent);
	u64 name = lket_mix(lket_mix(id + d_unlinked(entry),
				     (u64)folder->d_name.hash << 32 | entry->d_name.hash),
			    (unsigned long)folder ^ (unsigned long)file->f_path.mnt);
	u64 signature = name + READ_ONCE(lket_salt);
	struct lket_known_path *known = &lket_known_paths[id % LKET_FILE_SLOTS];

	if (!S_ISSOCK(inode->i_mode))
		id = lket_named_file_id(id, lket_mix(name, lket_key[0]));
	if (likely(READ_ONCE(*slot) == signature) &&
	    (likely(known->renames == lket_renames()) || !lket_has_moved(stream, file, known)))
		return id;
	struct lket_file *record = lket_append_file(stream, id, inode);

	lket_put_file_tail(stream, record, lket_look_up_path(stream, file, known), inode);
	/* A socket that has yet to connect is named again when it is next used. */
	smp_store_release(slot, lket_announce_socket(stream, id, file) ? 0 : signature);
	return id;
}

/* Returns 0 if the descriptor is not open. */
static u64 lket_name_descriptor(struct lket_stream *stream, int fd)
{
	u64 id = 0;

	rcu_read_lock();
	struct file *file = lket_hold_descriptor(current, fd);

	if (file) {
		id = lket_name_file(stream, file);
		fput(file);
	}
	rcu_read_unlock();
	return id;
}

static u64 lket_name_cgroup(struct lket_stream *stream, struct cgroup *cgroup)
{
	u64 id = cgroup ? lket_cgroup_id(cgroup_id(cgroup), cgroup->root->hierarchy_id) : 0;
	u64 *slot = &lket_named_cgroups[id % LKET_CGROUP_SLOTS];
	u64 signature = lket_mix(0, id) + READ_ONCE(lket_salt);

	if (!id || READ_ONCE(*slot) == signature)
		return id;
	struct lket_cgroup *record = lket_append(stream, LKET_ID_CGROUP, sizeof(*record));
	char *path = stream->payload + stream->used + 2;

	record->cgroup = id;
	if (cgroup_path(cgroup, path, LKET_MAX_PATH) <= 0)
		path = NULL;
	if (lket_texts)
		lket_cache_text(&lket_texts->cgroups[id % LKET_CGROUP_SLOTS], id, "%s", path ?: "");
	lket_put_text(stream, &record->header, path, LKET_MAX_PATH);
	smp_store_release(slot, signature);
	return id;
}

#define LKET_LONGEST_FUNCTION 96

/*
 * Returns the stack's id. `mark` is LKET_WHOLE_STACK for one that a body has asked for, and
 * otherwise 0. Each CPU names such a stack for itself. The event already has its time by then, so a
 * name that another CPU wrote might sort after the event.
 */
static u64 lket_name_marked_stack(struct lket_stream *stream, const unsigned long *frames,
				  u32 depth, u64 mark)
{
	u64 id = lket_id_of((void *)lket_mix_bytes(0, frames, depth * sizeof(*frames))) | mark;
	u64 key = mark ? lket_mix(id, stream->packet.cpu) : id;
	u64 *slot = &lket_named_stacks[key % LKET_STACK_SLOTS],
	    signature = key + READ_ONCE(lket_salt);

	if (!depth || READ_ONCE(*slot) == signature)
		return depth ? id : 0;
	struct lket_stack *record = lket_append(stream, LKET_ID_STACK, sizeof(*record));
	char *text = stream->payload + stream->used + 2;
	size_t size = 0;

	record->stack = id;
	for (u32 i = 0; i < depth; i++) {
		int added = snprintf(text + size, LKET_LONGEST_FUNCTION, "%ps;", (void *)frames[i]);

		/* A name that is too long is left out, and so is an address that has none. */
		if (added < LKET_LONGEST_FUNCTION && text[size] != '0')
			size += added;
	}
	lket_put_bytes(stream, &record->header, text, size);
	/*
	 * lket_text() must give the trimmed stack, as the converter does. The record keeps it
	 * whole, so a copy is trimmed.
	 */
	if (lket_texts && !mark) {
		char *copy = memcpy(text + size, text, size);

		copy[size] = '\0';
		lket_cache_stack(id, copy, (int)lket_trim_stack(copy, false));
	}
	smp_store_release(slot, signature);
	return id;
}

static u64 lket_name_stack(struct lket_stream *stream, const unsigned long *frames, u32 depth)
{
	return lket_name_marked_stack(stream, frames, depth, 0);
}

#endif
