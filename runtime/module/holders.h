/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes what holds a thread back: a lock and its holder, or a cgroup that has used up its cpu.max.
 * A probe writes that as an event. For a thread that is found waiting, the same fields make a note.
 */
#ifndef LKET_MODULE_HOLDERS_H
#define LKET_MODULE_HOLDERS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/file_locks.h"
#include "kernel/locks.h"
#include "kernel/quotas.h"
#include "kernel/tables.h"
#include "module/access.h"
#include "module/names.h"
#include "module/offsets.h"
#include "module/open_event.h"
#include "module/sleepers.h"
#include "module/stream.h"

static void *lket_open_event_or_note(struct lket_stream *stream, u16 id, u16 size)
{
	return LKET_ID_GROUP(id) == LKET_ID_GROUP(LKET_ID_LOCK) ? lket_append(stream, id, size)
								: lket_open(stream, id, size);
}

static void lket_write_lock(struct lket_stream *stream, struct lket_lock_wait fields, u16 id)
{
	struct lket_lock_wait *record = lket_open_event_or_note(stream, id, sizeof(*record));

	fields.header = record->header;
	fields.present = lket_lock_present(&fields);
	*record = fields;
}

/*
 * Only the current task's inode is named. Another task may have stopped waiting since its lock was
 * noted, and the inode may have been freed.
 */
static void lket_write_kernel_lock(struct lket_stream *stream, struct task_struct *task, u64 lock,
				   u8 kind, u16 id)
{
	struct lket_lock_wait fields = { 0 };
	struct inode *inode = lket_read_kernel_lock(&fields, task, lock, kind);

	fields.file = inode && task == current ? lket_name_inode(stream, inode) : 0;
	lket_write_lock(stream, fields, id);
}

static void lket_write_file_lock(struct lket_stream *stream, struct task_struct *task,
				 struct inode *inode, u8 kind, int holder, u16 id)
{
	struct lket_lock_wait fields = { .file = lket_name_inode(stream, inode) };

	lket_fill_file_lock(&fields, task->pid, lket_address_of(inode), kind, holder);
	lket_write_lock(stream, fields, id);
}

/* For a thread that is found asleep, under its lock. `file` is that of its call, held, or NULL. */
static void lket_note_awaited_lock(struct lket_stream *stream, struct task_struct *task,
				   struct file *file)
{
	struct lket_awaited_lock awaited = lket_sleeper_of(task)->awaited;
	u8 kind;
	u64 list = file && lket_is_in_locking_call(task, task_pt_regs(task), &kind)
			   ? lket_file_lock_list(file_inode(file), kind)
			   : 0;

	if (list)
		lket_write_file_lock(stream, task, file_inode(file), kind, lket_only_blocker(list),
				     LKET_ID_LOCK);
	else if (awaited.address && awaited.tid == task->pid)
		lket_write_kernel_lock(stream, task, awaited.address, awaited.kind, LKET_ID_LOCK);
}

/* Until all of the scheduler's members are known, no task counts as throttled. */
static bool lket_knows_scheduler;

static int lket_find_scheduler(void)
{
	lket_knows_scheduler = LKET_FIND_OFFSETS(LKET_SCHEDULER_MEMBERS);
	return lket_knows_scheduler ? 0 : -ENOENT;
}

/* As lket_throttled_queue(). It runs at every switch, so it first reads a counter directly. */
static inline void *lket_check_quota(struct task_struct *task)
{
#ifdef CONFIG_CFS_BANDWIDTH
	if (lket_knows_scheduler && unlikely(*(int *)((char *)task->se.cfs_rq +
						      LKET_PRIVATE_OFFSET(cfs_rq, throttle_count))))
		return lket_throttled_queue(task);
#endif
	return NULL;
}

static void lket_write_throttle(struct lket_stream *stream, struct task_struct *task, void *queue,
				u16 id)
{
	u64 cgroup = lket_name_cgroup(stream, lket_cgroup_of_queue(queue));

	lket_read_throttle(lket_open_event_or_note(stream, id, sizeof(struct lket_quota_throttle)),
			   task->pid, cgroup, queue);
}

#endif
