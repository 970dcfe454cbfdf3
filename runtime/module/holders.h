/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds what holds a thread back: who has its lock, or which cgroup's cpu.max is used up. Each is
 * written as an event by a probe, and as a note with the same fields for a thread that is found so.
 */
#ifndef LKET_MODULE_HOLDERS_H
#define LKET_MODULE_HOLDERS_H

#include "module/offsets.h"
#include "module/sleepers.h"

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

/* A lock does not say what it is part of, but an inode or a file system leads back to itself. */
static bool lket_is_file_system(struct super_block *system)
{
	return system && LKET_PEEK(LKET_PEEK(system->s_root)->d_sb) == system;
}

static struct inode *lket_inode_if_one(struct inode *inode)
{
	return LKET_PEEK(inode->i_data.host) == inode && lket_is_file_system(LKET_PEEK(inode->i_sb))
		       ? inode
		       : NULL;
}

static u32 lket_frozen_device(struct percpu_rw_semaphore *lock)
{
	for (int level = 0; level < SB_FREEZE_LEVELS; level++) {
		struct super_block *system =
			container_of(lock - level, struct super_block, s_writers.rw_sem[0]);

		if (lket_is_file_system(system))
			return LKET_PEEK(system->s_dev);
	}
	return 0;
}

/* An rwsem remembers its last reader even after that has exited. */
static u32 lket_tid_if_task(struct task_struct *task)
{
	u32 tid = LKET_PEEK(task->pid);

	return tid < LKET_MAX_TIDS && LKET_PEEK(LKET_PEEK(task->thread_pid)->numbers[0].nr) == tid
		       ? tid
		       : 0;
}

/* Another task may have stopped waiting, and its lock be gone. So only the current one's inode is
 * named. */
static void lket_write_kernel_lock(struct lket_stream *stream, struct task_struct *task, void *lock,
				   u8 kind, u16 id)
{
	struct lket_lock_wait fields = { .task_tid = task->pid,
					 .lock_id = lket_id_of(lock),
					 .kind = kind };
	bool by_readers;
	struct task_struct *owner = lket_lock_owner(lock, kind, &by_readers);
	struct inode *inode = !lket_is_rwsem(kind) ? NULL :
		lket_inode_if_one(lock - offsetof(struct inode, i_rwsem)) ?:
		lket_inode_if_one(lock - offsetof(struct inode, i_data.invalidate_lock));

	fields.holder_tid = owner ? lket_tid_if_task(owner) : 0;
	fields.shared = by_readers;
	fields.file = inode && task == current ? lket_name_inode(stream, inode) : 0;
	fields.device = kind == LKET_LOCK_KIND_PERCPU_RWSEM ? lket_frozen_device(lock) : 0;
	fields.guards = task->mm && lock == &task->mm->mmap_lock ? LKET_GUARDED_ADDRESS_SPACE
			: inode					 ? LKET_GUARDED_INODE
			: fields.device				 ? LKET_GUARDED_FILE_SYSTEM
								 : LKET_GUARDED_OTHER;
	lket_write_lock(stream, fields, id);
}

/* A lock that a remote client of NFS holds has a negative pid. */
static void lket_write_file_lock(struct lket_stream *stream, struct task_struct *task,
				 struct inode *inode, u8 kind, int holder, u16 id)
{
	lket_write_lock(stream,
			(struct lket_lock_wait){ .task_tid = task->pid,
						 .lock_id = lket_id_of((void *)lket_file_lock_key(
							 (unsigned long)inode, kind)),
						 .kind = kind,
						 .guards = LKET_GUARDED_INODE,
						 .holder_tid = max(holder, 0),
						 .file = lket_name_inode(stream, inode) },
			id);
}

/* The process whose locks in the list have waiters, if there is just one; or else 0. */
static int lket_only_blocker(struct list_head *head)
{
	struct list_head *link = head;
	int found = 0;

	for (int i = 0; i < LKET_MAX_FILE_LOCKS; i++) {
		link = LKET_PEEK(link->next);
		if (!link || link == head)
			return found;
		lket_file_lock *lock = list_entry(link, lket_file_lock, LKET_IN_FILE_LOCK(list));
		struct list_head *waiters = &lock->LKET_IN_FILE_LOCK(blocked_requests);
		int pid = LKET_PEEK(lock->LKET_IN_FILE_LOCK(pid));

		if (LKET_PEEK(waiters->next) == waiters)
			continue;
		if (found && found != pid)
			break;
		found = pid;
	}
	return 0;
}

/* For a thread that is found asleep, under its lock. `file` is that of its call, held, or NULL. */
static void lket_note_awaited_lock(struct lket_stream *stream, struct task_struct *task,
				   struct file *file)
{
	struct lket_awaited_lock awaited = lket_sleeper_of(task)->awaited;
	struct file_lock_context *locks =
		file ? smp_load_acquire(&file_inode(file)->i_flctx) : NULL;
	long number = locks && !lket_is_compat_sleeper(task)
			      ? syscall_get_nr(task, task_pt_regs(task))
			      : -1;

	if (number == __NR_flock)
		lket_write_file_lock(stream, task, file_inode(file), LKET_LOCK_KIND_FLOCK,
				     lket_only_blocker(&locks->flc_flock), LKET_ID_LOCK);
	else if (number == __NR_fcntl)
		lket_write_file_lock(stream, task, file_inode(file), LKET_LOCK_KIND_POSIX,
				     lket_only_blocker(&locks->flc_posix), LKET_ID_LOCK);
	else if (awaited.address && awaited.tid == task->pid)
		lket_write_kernel_lock(stream, task, (void *)awaited.address, awaited.kind,
				       LKET_ID_LOCK);
}

/* Where the scheduler keeps what is needed. Its structures are private. */
static struct {
	bool are_known;
	long throttle_count, throttled, runtime_remaining, group;
	long bandwidth, quota, period, period_timer;
} lket_offsets;

#define LKET_HIDDEN(type, base, offset) LKET_PEEK(*(type *)((char *)(base) + lket_offsets.offset))

static int lket_find_scheduler(void)
{
	long missing = 0;

	missing |= lket_offsets.throttle_count = lket_hidden_offset("cfs_rq", "throttle_count");
	missing |= lket_offsets.throttled = lket_hidden_offset("cfs_rq", "throttled");
	missing |= lket_offsets.runtime_remaining =
		lket_hidden_offset("cfs_rq", "runtime_remaining");
	missing |= lket_offsets.group = lket_hidden_offset("cfs_rq", "tg");
	missing |= lket_offsets.bandwidth = lket_hidden_offset("task_group", "cfs_bandwidth");
	missing |= lket_offsets.quota = lket_hidden_offset("cfs_bandwidth", "quota");
	missing |= lket_offsets.period = lket_hidden_offset("cfs_bandwidth", "period");
	missing |= lket_offsets.period_timer = lket_hidden_offset("cfs_bandwidth", "period_timer");
	lket_offsets.are_known = missing >= 0 && !lket_hidden_offset("task_group", "css");
	return lket_offsets.are_known ? 0 : -ENOENT;
}

/* The run queue of the task's cgroup, or of an ancestor, that is throttled; or NULL. Needs the RCU
 * read lock. */
static inline void *lket_throttled_queue(struct task_struct *task)
{
#ifdef CONFIG_CFS_BANDWIDTH
	if (!lket_offsets.are_known ||
	    likely(!*(int *)((char *)task->se.cfs_rq + lket_offsets.throttle_count)) ||
	    task->prio < LKET_FIRST_FAIR_PRIORITY)
		return NULL;
	for (struct sched_entity *entity = &task->se; entity; entity = entity->parent)
		if (LKET_HIDDEN(u8, entity->cfs_rq, throttled))
			return entity->cfs_rq;
#endif
	return NULL;
}

static void lket_write_throttle(struct lket_stream *stream, struct task_struct *task, void *queue,
				u16 id)
{
	struct cgroup_subsys_state *group = LKET_HIDDEN(void *, queue, group);
	char *bandwidth = (char *)group + lket_offsets.bandwidth;
	struct hrtimer *timer = (void *)(bandwidth + lket_offsets.period_timer);
	u64 cgroup = lket_name_cgroup(stream, group->cgroup);

	lket_fill_throttle(lket_open_event_or_note(stream, id, sizeof(struct lket_quota_throttle)),
			   task->pid, cgroup, LKET_HIDDEN(u64, bandwidth, quota),
			   LKET_HIDDEN(u64, bandwidth, period), hrtimer_get_expires(timer),
			   LKET_HIDDEN(s64, queue, runtime_remaining));
}

#endif
