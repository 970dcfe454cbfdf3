/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lock group. */
#include "bpf/kernel_types.h"
#include "bpf/locks.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "format/generated/events.h"
#include "kernel/file_locks.h"
#include "kernel/locks.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/* Programs are attached in this order, so no wait is seen only to begin. */
PROGRAM("tp_btf/contention_end", lock_end)
{
	struct task_struct *task = current_task();
	struct lket_awaited_lock *awaited = awaited_by(task->pid);

	if (!awaited->address && !awaited->has_collided)
		return 0;
	u64 lock = as_number(arguments[0]);

	if (lket_stop_awaiting(awaited, task->pid, lock))
		EMIT(LOCK_END, lock_end, in_task(task),
		     LKET_UNPACKED(event->lock_id) = lket_id_of_address(lock));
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
	return emit_kernel_lock(lket_address_of(task), lock, kind, LKET_ID_LOCK_WAIT);
}

__noinline int wait_for_file_lock(u64 inode, u64 request)
{
	return emit_file_lock(current_task()->pid, inode, lket_kind_of_request(request),
			      lket_holder_behind(request), LKET_ID_LOCK_WAIT);
}

/* Only a traced process has its refusals noted, for any program may try a lock in a tight loop. */
__noinline int note_refusal(u64 inode, u64 request)
{
	struct task_struct *task = current_task();

	if (!is_traced(task))
		return 0;
	u8 kind = lket_kind_of_request(request);
	int holder = lket_conflicting_holder(lket_file_lock_list((void *)inode, kind), request);

	return emit_file_lock(task->pid, inode, kind, holder, LKET_ID_REFUSAL);
}

#define FILE_LOCK_PROGRAM(hook, name, its_result)                                                  \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		int result = its_result;                                                           \
                                                                                                   \
		if (result == LKET_FILE_LOCK_DEFERRED)                                             \
			wait_for_file_lock(as_number(arguments[0]), as_number(arguments[1]));      \
		else if (result == LKET_FILE_LOCK_REFUSED)                                         \
			note_refusal(as_number(arguments[0]), as_number(arguments[1]));            \
		return 0;                                                                          \
	}

FILE_LOCK_PROGRAM("flock_lock_inode", lock_wait_flock, arguments[2])

FILE_LOCK_PROGRAM("posix_lock_inode", lock_wait_posix, arguments[2])

FILE_LOCK_PROGRAM("break_lease_block", lock_wait_lease, LKET_FILE_LOCK_DEFERRED)
