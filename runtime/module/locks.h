/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records waits for kernel locks and file locks. */
#ifndef LKET_MODULE_LOCKS_H
#define LKET_MODULE_LOCKS_H

#include "module/runtime.h"

LKET_TRACEPOINT_PROBE(contention, LKET_ID_LOCK_WAIT, "contention_begin", void *lock,
		      unsigned int flags)
{
	if (flags & LKET_CONTENTION_SPINS || lket_is_tracer(current))
		return;
	u8 kind = lket_lock_kind_of(flags);

	lket_await_lock(&lket_sleeper_of(current)->awaited, current->pid, (unsigned long)lock,
			kind);
	LKET_RECORD(LKET_ID_LOCK_WAIT,
		    lket_write_kernel_lock(lket_enter(), current, lock, kind, LKET_ID_LOCK_WAIT));
}

static void lket_open_lock_end(void *lock)
{
	struct lket_lock_end *event = lket_open(lket_enter(), LKET_ID_LOCK_END, sizeof(*event));

	event->lock_id = lket_id_of(lock);
}

LKET_TRACEPOINT_PROBE(contention_end, LKET_ID_LOCK_END, "contention_end", void *lock, int result)
{
	if (lket_stop_awaiting(&lket_sleeper_of(current)->awaited, current->pid,
			       (unsigned long)lock))
		LKET_RECORD(LKET_ID_LOCK_END, lket_open_lock_end(lock));
}

/* A request may wait behind other requests. The last in that line is the lock that is held. */
static void lket_open_file_lock_wait(struct inode *inode, lket_file_lock *request)
{
	lket_file_lock *held = request, *next = READ_ONCE(request->LKET_IN_FILE_LOCK(blocker));

	for (int i = 0; next && i < LKET_MAX_FILE_LOCKS; i++) {
		held = next;
		next = LKET_PEEK(held->LKET_IN_FILE_LOCK(blocker));
	}
	lket_write_file_lock(lket_enter(), current, inode,
			     lket_file_lock_kind_of(request->LKET_IN_FILE_LOCK(flags)),
			     next || held == request ? 0 : LKET_PEEK(held->LKET_IN_FILE_LOCK(pid)),
			     LKET_ID_LOCK_WAIT);
}

LKET_TRACEPOINT_PROBE(flock, LKET_ID_LOCK_WAIT, "flock_lock_inode", struct inode *inode,
		      void *request, int result)
{
	if (result == LKET_FILE_LOCK_DEFERRED)
		LKET_RECORD(LKET_ID_LOCK_WAIT, lket_open_file_lock_wait(inode, request));
}

LKET_TRACEPOINT_PROBE(posix_lock, LKET_ID_LOCK_WAIT, "posix_lock_inode", struct inode *inode,
		      void *request, int result)
{
	lket_on_flock(NULL, inode, request, result);
}

LKET_TRACEPOINT_PROBE(lease, LKET_ID_LOCK_WAIT, "break_lease_block", struct inode *inode,
		      void *request)
{
	lket_on_flock(NULL, inode, request, LKET_FILE_LOCK_DEFERRED);
}

#endif
