/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds who holds a kernel lock, and what the lock guards.
 *
 * The tracepoint contention_begin gives only a lock's address and its kind. The holder is read from
 * the lock itself. To learn what it guards, the lock is assumed to lie in an inode or in a super
 * block, and the assumption is accepted if that structure's pointers lead back to it. So nearly
 * every read here is of memory that may be something else.
 */
#ifndef LKET_KERNEL_LOCKS_H
#define LKET_KERNEL_LOCKS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* The flags of the tracepoint contention_begin. */
#define LKET_CONTENTION_SPINS 1

LKET_INLINE __u8 lket_lock_kind_of(__u32 flags)
{
	if (flags & 32)
		return LKET_LOCK_KIND_MUTEX;
	if (flags & 16)
		return LKET_LOCK_KIND_PERCPU_RWSEM;
	if (flags & 6)
		return flags & 2 ? LKET_LOCK_KIND_RWSEM_READ : LKET_LOCK_KIND_RWSEM_WRITE;
	return flags & 8 ? LKET_LOCK_KIND_RT_MUTEX : LKET_LOCK_KIND_SEMAPHORE;
}

LKET_INLINE int lket_is_rwsem(__u8 kind)
{
	return kind == LKET_LOCK_KIND_RWSEM_READ || kind == LKET_LOCK_KIND_RWSEM_WRITE;
}

/* The low bits of a lock's owner are flags. For an rwsem, the first says that readers hold it. */
#define LKET_OWNER_FLAGS 7ull

LKET_INLINE __u8 lket_lock_present(const struct lket_lock_wait *event)
{
	return (event->holder_tid ? LKET_LOCK_WAIT_HAS_HOLDER_TID : 0) |
	       (event->file ? LKET_LOCK_WAIT_HAS_FILE : 0) |
	       (event->device ? LKET_LOCK_WAIT_HAS_DEVICE : 0);
}

LKET_INLINE bool lket_is_file_system(struct super_block *system)
{
	return system && LKET_PEEK(system, s_root, d_sb) == system;
}

LKET_OUTLINE __u64 lket_inode_if_one(__u64 address)
{
	struct inode *inode = (void *)address;

	return LKET_PEEK(inode, i_data.host) == inode && lket_is_file_system(LKET_PEEK(inode, i_sb))
		       ? address
		       : 0;
}

/* Returns the address of the inode that the rwsem is part of, or 0. */
LKET_OUTLINE __u64 lket_inode_of_rwsem(__u64 lock)
{
	return lket_inode_if_one(lock - LKET_OFFSET_OF(struct inode, i_rwsem))
		       ?: lket_inode_if_one(lock -
					    LKET_OFFSET_OF(struct inode, i_data.invalidate_lock));
}

/* A file system is frozen by taking its per-CPU rwsems. Returns the device of that one, or 0. */
LKET_INLINE __u32 lket_frozen_device(__u64 lock)
{
	for (__u64 level = 0; level < SB_FREEZE_LEVELS; level++) {
		struct super_block *system =
			(void *)(lock - LKET_OFFSET_OF(struct super_block, s_writers.rw_sem) -
				 level * LKET_SIZE_OF(struct percpu_rw_semaphore));

		if (LKET_PEEK(system, s_root, d_sb) == system)
			return LKET_PEEK(system, s_dev);
	}
	return 0;
}

/* An rwsem remembers its last reader even after that has exited, so an owner may be stale. */
LKET_INLINE __u32 lket_tid_if_task(struct task_struct *task)
{
	__u32 tid = LKET_PEEK(task, pid);

	return tid < LKET_MAX_TIDS && lket_tid_at_level(LKET_PEEK(task, thread_pid), 0) == tid ? tid
											       : 0;
}

/* Under PREEMPT_RT, an rwsem is built on an rt_mutex, which its writer holds. */
#if LKET_MAY_HAVE(CONFIG_PREEMPT_RT)
#define LKET_HAS_RT_RWSEMS LKET_HAS(((struct rw_semaphore *)0)->rwbase)
#define LKET_RT_MUTEX_IN_RWSEM LKET_OFFSET_OF(struct rw_semaphore, rwbase.rtmutex)
#else
#define LKET_HAS_RT_RWSEMS false
#define LKET_RT_MUTEX_IN_RWSEM 0
#endif

/* The owner word of an rwsem, whose low bit says that readers hold it. */
LKET_INLINE __u64 lket_rwsem_owner(__u64 lock, struct task_struct *waiter)
{
#if LKET_MAY_LACK(CONFIG_PREEMPT_RT)
	if (!LKET_HAS_RT_RWSEMS)
		return LKET_PEEK((struct rw_semaphore *)lock, owner.counter);
#endif
	struct rt_mutex_base *inner = (void *)(lock + LKET_RT_MUTEX_IN_RWSEM);
	__u64 owner = (__u64)LKET_PEEK(inner, owner) & ~LKET_OWNER_FLAGS;

	/* A writer that waits for readers has taken the rt_mutex already. */
	return owner == (__u64)waiter ? 1 : owner;
}

LKET_INLINE __u64 lket_mutex_owner(struct mutex *lock)
{
#if LKET_MAY_LACK(CONFIG_PREEMPT_RT)
	if (LKET_HAS(lock->owner))
		return LKET_PEEK(lock, owner.counter);
#endif
	return 0;
}

/*
 * Fills in zeroed `fields` for the lock that `task` waits for, except for the file. Returns the
 * inode that the lock guards, for the recorder to name, or NULL.
 */
LKET_INLINE struct inode *lket_read_kernel_lock(struct lket_lock_wait *fields,
						struct task_struct *task, __u64 lock, __u8 kind)
{
	bool is_in_rwsem = LKET_HAS_RT_RWSEMS && kind == LKET_LOCK_KIND_RT_MUTEX;
	__u64 owner = 0, inode = 0;

	fields->task_tid = LKET_READ(task, pid);
	fields->lock_id = lket_id_of_address(lock);
	fields->kind = kind;
	if (lket_is_rwsem(kind) || is_in_rwsem) {
		/* Any rt_mutex is taken for an rwsem's here. One that is not guards no inode. */
		if (is_in_rwsem)
			lock -= LKET_RT_MUTEX_IN_RWSEM;
		owner = lket_rwsem_owner(lock, task);
		inode = lket_inode_of_rwsem(lock);
		fields->shared = owner & 1 && lket_is_rwsem(kind);
		if (lock ==
		    (__u64)LKET_READ(task, mm) + LKET_OFFSET_OF(struct mm_struct, mmap_lock))
			fields->guards = LKET_GUARDED_ADDRESS_SPACE;
		else
			fields->guards = inode ? LKET_GUARDED_INODE : LKET_GUARDED_OTHER;
	} else if (kind == LKET_LOCK_KIND_MUTEX) {
		owner = lket_mutex_owner((void *)lock);
	} else if (kind == LKET_LOCK_KIND_RT_MUTEX) {
		owner = (__u64)LKET_PEEK((struct rt_mutex_base *)lock, owner);
	} else if (kind == LKET_LOCK_KIND_PERCPU_RWSEM) {
		fields->device = lket_frozen_device(lock);
		fields->guards = fields->device ? LKET_GUARDED_FILE_SYSTEM : LKET_GUARDED_OTHER;
	}
	if (owner & ~LKET_OWNER_FLAGS)
		fields->holder_tid = lket_tid_if_task((void *)(owner & ~LKET_OWNER_FLAGS));
	return (void *)inode;
}

#endif
