/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds who holds a file lock: flock(), fcntl() or a lease.
 *
 * A request that has to wait points to its blocker, which may be another waiting request. The lock
 * at the end of that chain is the one that is held. The kernel's spinlock for those lists is not
 * taken here, so every read may be of freed memory.
 */
#ifndef LKET_KERNEL_FILE_LOCKS_H
#define LKET_KERNEL_FILE_LOCKS_H

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/syscalls.h"
#include "kernel/values.h"

/* What a file lock's tracepoint gives as the result of a request that has to wait. */
#define LKET_FILE_LOCK_DEFERRED 1

/* The result of one that may not wait, which is -EAGAIN. */
#define LKET_FILE_LOCK_REFUSED (-11)

/* Requests for a file lock queue behind one another. Longer queues and lists are not followed. */
#define LKET_MAX_FILE_LOCKS 32

LKET_INLINE __u8 lket_file_lock_kind_of(__u32 flags)
{
	if (flags & 1) /* FL_POSIX, FL_OFDLCK */
		return flags & 1024 ? LKET_LOCK_KIND_OFD : LKET_LOCK_KIND_POSIX;
	return flags & 2 ? LKET_LOCK_KIND_FLOCK : LKET_LOCK_KIND_LEASE;
}

/* POSIX locks, flock() locks and leases on one file are independent, so each kind has its own key.
 */
LKET_INLINE __u64 lket_file_lock_key(__u64 inode_address, __u8 kind)
{
	return inode_address + (kind == LKET_LOCK_KIND_OFD ? LKET_LOCK_KIND_POSIX : kind) * 2 + 1;
}

#define LKET_IN_FILE_LOCK(type, lock, member)                                                      \
	LKET_PEEK_AT(type, (lock) + LKET_FILE_LOCK_OFFSET(member))

static long lket_step_to_blocker(__u32 index, __u64 *lock)
{
	__u64 next = LKET_IN_FILE_LOCK(__u64, *lock, blocker);

	*lock = next ?: *lock;
	return !next;
}

LKET_INLINE __u8 lket_kind_of_request(__u64 request)
{
	return lket_file_lock_kind_of(LKET_IN_FILE_LOCK(__u32, request, flags));
}

/* The process that holds the lock for which the request waits, or 0 if that is not known. */
LKET_INLINE int lket_holder_behind(__u64 request)
{
	__u64 held = request;
	bool is_found =
		LKET_LOOP(LKET_MAX_FILE_LOCKS, lket_step_to_blocker, &held) < LKET_MAX_FILE_LOCKS;

	return is_found && held != request ? LKET_IN_FILE_LOCK(int, held, pid) : 0;
}

struct lket_blockers {
	__u64 head, link, pid;
};

static long lket_check_next_lock(__u32 index, struct lket_blockers *search)
{
	search->link = (__u64)LKET_PEEK((struct list_head *)search->link, next);
	if (!search->link || search->link == search->head)
		return true;
	__u64 lock = search->link - LKET_FILE_LOCK_OFFSET(list);
	struct list_head *waiters = (void *)(lock + LKET_FILE_LOCK_OFFSET(blocked_requests));
	__u32 pid = LKET_IN_FILE_LOCK(__u32, lock, pid);

	if (LKET_PEEK(waiters, next) == waiters)
		return false;
	if (search->pid && search->pid != pid)
		return true;
	search->pid = pid;
	return false;
}

/*
 * For a thread that is found asleep, whose request cannot be reached. Returns the process whose
 * locks in the list have waiters, if there is just one such process, and otherwise 0.
 */
LKET_OUTLINE int lket_only_blocker(__u64 head)
{
	struct lket_blockers search = { head, head };

	LKET_LOOP(LKET_MAX_FILE_LOCKS, lket_check_next_lock, &search);
	return search.link == head ? search.pid : 0;
}

/* The address of the inode's list of locks of that kind, or 0 if it has never had a lock. */
LKET_INLINE __u64 lket_file_lock_list(struct inode *inode, __u8 kind)
{
	struct file_lock_context *locks = LKET_READ(inode, i_flctx);
	__u64 flocks = (__u64)&locks->flc_flock, others = (__u64)&locks->flc_posix;

	return !locks ? 0 : kind == LKET_LOCK_KIND_FLOCK ? flocks : others;
}

struct lket_conflict_search {
	__u64 head, link, request, pid;
};

#define LKET_READ_LOCK 0 /* F_RDLCK */

/* Two locks conflict if their owners differ, their bytes overlap, and one is for writing. */
static long lket_check_conflict(__u32 index, struct lket_conflict_search *search)
{
	search->link = (__u64)LKET_PEEK((struct list_head *)search->link, next);
	if (!search->link || search->link == search->head)
		return true;
	__u64 held = search->link - LKET_FILE_LOCK_OFFSET(list), asked = search->request;

	if (search->pid ||
	    LKET_IN_FILE_LOCK(__u64, held, owner) == LKET_IN_FILE_LOCK(__u64, asked, owner) ||
	    LKET_PEEK((struct file_lock *)held, fl_end) <
		    LKET_PEEK((struct file_lock *)asked, fl_start) ||
	    LKET_PEEK((struct file_lock *)asked, fl_end) <
		    LKET_PEEK((struct file_lock *)held, fl_start) ||
	    (LKET_IN_FILE_LOCK(__u8, held, type) == LKET_READ_LOCK &&
	     LKET_IN_FILE_LOCK(__u8, asked, type) == LKET_READ_LOCK))
		return false;
	search->pid = LKET_IN_FILE_LOCK(__u32, held, pid);
	return false;
}

/*
 * A refused request has no blocker. Returns the process whose lock in the list is in its way, or 0.
 * The list may change meanwhile, so only a walk that comes back to its head is believed.
 */
LKET_OUTLINE int lket_conflicting_holder(__u64 head, __u64 request)
{
	struct lket_conflict_search search = { head, head, request };

	if (head)
		LKET_LOOP(LKET_MAX_FILE_LOCKS, lket_check_conflict, &search);
	return search.link == head ? search.pid : 0;
}

/* The kind of file lock that a typed, sleeping task may be waiting for. False if there is none. */
LKET_INLINE bool lket_is_in_locking_call(struct task_struct *task, struct pt_regs *registers,
					 __u8 *kind)
{
	bool is_flock = lket_syscall_number(registers) == LKET_NATIVE_CALL(FLOCK);

	*kind = is_flock ? LKET_LOCK_KIND_FLOCK : LKET_LOCK_KIND_POSIX;
	return lket_is_in_native_call(task, registers,
				      is_flock ? LKET_NATIVE_CALL(FLOCK) : LKET_NATIVE_CALL(FCNTL));
}

/* Fills in zeroed `fields`, except for the file. A remote client of NFS has a negative pid. */
LKET_INLINE void lket_fill_file_lock(struct lket_lock_wait *fields, __u32 tid, __u64 inode,
				     __u8 kind, int holder)
{
	fields->task_tid = tid;
	fields->lock_id = lket_id_of_address(lket_file_lock_key(inode, kind));
	fields->kind = kind;
	fields->guards = LKET_GUARDED_INODE;
	fields->holder_tid = holder > 0 ? holder : 0;
}

#endif
