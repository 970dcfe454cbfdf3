/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds who holds a lock, and what it guards. lock.wait and the note lket.lock have one layout. */
#ifndef LKET_BPF_LOCKS_H
#define LKET_BPF_LOCKS_H

#include "bpf/sleepers.h"

INLINE struct lket_awaited_lock *awaited_by(u32 tid)
{
	return &TABLE(awaited_locks)[(u64)tid % TASK_SLOTS];
}

__noinline int emit_lock(struct lket_lock_wait *fields, u32 id)
{
	struct slot slot;

	if (!fields)
		return 0;
	u32 task = id == LKET_ID_LOCK ? LKET_NO_TID : in_task(current_task());
	struct lket_lock_wait *record = reserve(&slot, sizeof(*record), id != LKET_ID_LOCK);

	if (!record)
		return 0;
	fields->present = lket_lock_present(fields);
	bpf_probe_read_kernel(record, sizeof(*record), fields);
	stamp(&slot, &record->header, id, sizeof(*record), task);
	commit(&slot, sizeof(*record));
	return 0;
}

/* A lock does not say what it is in. But an inode and a file system lead back to themselves. */
INLINE u64 inode_if_one(u64 address)
{
	return (u64)PEEK((struct inode *)address, i_data.host) == address ? address : 0;
}

INLINE u32 frozen_device(u64 lock)
{
	for (u64 level = 0; level < FREEZE_LEVELS; level++) {
		struct super_block *system =
			(void *)(lock -
				 bpf_core_field_offset(struct super_block, s_writers.rw_sem) -
				 level * bpf_core_type_size(struct percpu_rw_semaphore));

		if (PEEK(system, s_root, d_sb) == system)
			return PEEK(system, s_dev);
	}
	return 0;
}

/* An rwsem remembers its last reader even after that has exited. */
INLINE u32 tid_if_task(struct task_struct *task)
{
	u32 tid = PEEK(task, pid);

	return tid < LKET_MAX_TIDS && tid_at_level(PEEK(task, thread_pid), 0) == tid ? tid : 0;
}

/* With the low bit set if readers hold it. Under PREEMPT_RT a writer that waits for them has
 * taken the rt_mutex already. */
INLINE u64 rwsem_owner(struct rw_semaphore *lock, struct task_struct *waiter)
{
	if (!HAS_RT_RWSEMS)
		return PEEK(lock, owner.counter);
	u64 owner = (u64)PEEK(lock, rwbase.rtmutex.owner) & ~LKET_OWNER_FLAGS;

	return owner == (u64)waiter ? 1 : owner;
}

/* Returns the inode whose lock this is, or 0. */
__noinline u64 inode_of_rwsem(u64 lock)
{
	return inode_if_one(lock - bpf_core_field_offset(struct inode, i_rwsem))
		       ?: inode_if_one(lock -
				       bpf_core_field_offset(struct inode, i_data.invalidate_lock));
}

__noinline int emit_kernel_lock(u64 address, u64 lock, u32 kind, u32 id)
{
	struct task_struct *task = (void *)address;
	struct lket_lock_wait fields __attribute__((aligned(8))) = { .task_tid = PEEK(task, pid),
								     .lock_id = id_of_address(lock),
								     .kind = kind };
	u64 owner = 0;

	if (lket_is_rwsem(kind) || (HAS_RT_RWSEMS && kind == LKET_LOCK_KIND_RT_MUTEX)) {
		/* Any rt_mutex is taken for an rwsem's here. One that is not guards no inode. */
		if (HAS_RT_RWSEMS && kind == LKET_LOCK_KIND_RT_MUTEX)
			lock -= bpf_core_field_offset(struct rw_semaphore, rwbase.rtmutex);
		owner = rwsem_owner((void *)lock, task);
		fields.shared = owner & 1 && lket_is_rwsem(kind);
		fields.file = name_inode(inode_of_rwsem(lock));
		fields.guards = lock == (u64)&PEEK(task, mm)->mmap_lock ? LKET_GUARDED_ADDRESS_SPACE
				: fields.file				? LKET_GUARDED_INODE
									: LKET_GUARDED_OTHER;
	} else if (kind == LKET_LOCK_KIND_MUTEX && bpf_core_field_exists(struct mutex, owner)) {
		owner = PEEK((struct mutex *)lock, owner.counter);
	} else if (kind == LKET_LOCK_KIND_RT_MUTEX) {
		owner = (u64)PEEK((struct rt_mutex_base *)lock, owner);
	} else if (kind == LKET_LOCK_KIND_PERCPU_RWSEM) {
		fields.device = frozen_device(lock);
		fields.guards = fields.device ? LKET_GUARDED_FILE_SYSTEM : LKET_GUARDED_OTHER;
	}
	if (owner & ~LKET_OWNER_FLAGS)
		fields.holder_tid = tid_if_task((void *)(owner & ~LKET_OWNER_FLAGS));
	return emit_lock(&fields, id);
}

/* A lock that a remote client of NFS holds has a negative pid. */
__noinline int emit_file_lock(u32 tid, u64 inode, u32 kind, int holder, u32 id)
{
	struct lket_lock_wait fields __attribute__((aligned(8))) = {
		.task_tid = tid,
		.lock_id = id_of_address(lket_file_lock_key(inode, kind)),
		.kind = kind,
		.guards = LKET_GUARDED_INODE,
		.holder_tid = holder > 0 ? holder : 0,
		.file = name_inode(inode),
	};

	return emit_lock(&fields, id);
}

struct blockers {
	u64 head, link, pid;
};

static long check_next_lock(u32 index, struct blockers *search)
{
	struct list_head *link = (void *)search->link;

	search->link = (u64)PEEK(link, next);
	if (!search->link || search->link == search->head)
		return true;
	u64 lock = search->link - FILE_LOCK_OFFSET(list);
	struct list_head *waiters = (void *)(lock + FILE_LOCK_OFFSET(blocked_requests));
	u32 pid = READ_FILE_LOCK(u32, lock, pid);

	if (PEEK(waiters, next) == waiters)
		return false;
	if (search->pid && search->pid != pid)
		return true;
	search->pid = pid;
	return false;
}

/* The process whose locks in the list have waiters, if there is just one; or else 0. */
__noinline int only_blocker(u64 head)
{
	struct blockers search = { head, head };

	bpf_loop(LKET_MAX_FILE_LOCKS, check_next_lock, &search, 0);
	return search.link == head ? search.pid : 0;
}

/* For a thread that the recorder finds asleep in flock() or fcntl() on that file. */
INLINE void note_file_lock(u32 tid, u64 file, bool is_flock)
{
	struct inode *inode = PEEK((struct file *)file, f_inode);
	struct file_lock_context *locks = PEEK(inode, i_flctx);
	u64 flocks = (u64)&locks->flc_flock, others = (u64)&locks->flc_posix;

	if (locks)
		emit_file_lock(tid, (u64)inode,
			       is_flock ? LKET_LOCK_KIND_FLOCK : LKET_LOCK_KIND_POSIX,
			       only_blocker(is_flock ? flocks : others), LKET_ID_LOCK);
}

#endif
