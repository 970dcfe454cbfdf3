/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lock group. */
#include "bpf/locks.h"

/* Programs are attached in this order, so no wait is seen only to begin. */
PROGRAM("tp_btf/contention_end", lock_end)
{
	struct task_struct *task = current_task();
	struct lket_awaited_lock *awaited = awaited_by(task->pid);

	if (!awaited->address && !awaited->is_crowded)
		return 0;
	u64 lock = as_number(arguments[0]);

	if (lket_stop_awaiting(awaited, task->pid, lock))
		EMIT(LOCK_END, lock_end, in_task(task),
		     WHOLE(event->lock_id) = id_of_address(lock));
	return 0;
}

PROGRAM("tp_btf/contention_begin", lock_wait)
{
	u32 flags = arguments[1];

	if (flags & LKET_CONTENTION_SPINS)
		return 0;
	struct task_struct *task = current_task();
	u64 lock = as_number(arguments[0]);
	u8 kind = lket_lock_kind_of(flags);

	if (is_tracer(task))
		return 0;
	lket_await_lock(awaited_by(task->pid), task->pid, lock, kind);
	return emit_kernel_lock(address_of(task), lock, kind, LKET_ID_LOCK_WAIT);
}

static long step_to_blocker(u32 index, u64 *lock)
{
	u64 next = READ_FILE_LOCK(u64, *lock, blocker);

	*lock = next ?: *lock;
	return !next;
}

/* A request may wait behind other requests. The last in that line is the lock that is held. */
__noinline int wait_for_file_lock(u64 inode, u64 request)
{
	u64 held = request;
	bool is_found =
		bpf_loop(LKET_MAX_FILE_LOCKS, step_to_blocker, &held, 0) < LKET_MAX_FILE_LOCKS;

	return emit_file_lock(current_task()->pid, inode,
			      lket_file_lock_kind_of(READ_FILE_LOCK(u32, request, flags)),
			      is_found && held != request ? READ_FILE_LOCK(int, held, pid) : 0,
			      LKET_ID_LOCK_WAIT);
}

#define FILE_LOCK_PROGRAM(hook, name, waits)                                                       \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		return (waits) ? wait_for_file_lock(as_number(arguments[0]),                       \
						    as_number(arguments[1]))                       \
			       : 0;                                                                \
	}

FILE_LOCK_PROGRAM("flock_lock_inode", lock_wait_flock, (int)arguments[2] == LKET_FILE_LOCK_DEFERRED)

FILE_LOCK_PROGRAM("posix_lock_inode", lock_wait_posix, (int)arguments[2] == LKET_FILE_LOCK_DEFERRED)

FILE_LOCK_PROGRAM("break_lease_block", lock_wait_lease, true)
