/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records waits for kernel locks and file locks. */
#ifndef LKET_MODULE_LOCKS_H
#define LKET_MODULE_LOCKS_H

#include "format/generated/events.h"
#include "kernel/file_locks.h"
#include "kernel/locks.h"
#include "kernel/tables.h"
#include "module/access.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/holders.h"
#include "module/open_event.h"
#include "module/packets.h"
#include "module/scope.h"
#include "module/sleepers.h"
#include "module/stream.h"

LKET_TRACEPOINT_PROBE(contention, LKET_ID_LOCK_WAIT, "contention_begin", void *lock,
		      unsigned int flags)
{
	if (flags & LKET_CONTENTION_SPINS || lket_is_tracer(current))
		return;
	u8 kind = lket_lock_kind_of(flags);

	lket_await_lock(&lket_sleeper_of(current)->awaited, current->pid, (unsigned long)lock,
			kind);
	LKET_RECORD(LKET_ID_LOCK_WAIT,
		    lket_write_kernel_lock(lket_enter(), current, lket_address_of(lock), kind,
					   LKET_ID_LOCK_WAIT));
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

static void lket_open_file_lock_wait(struct inode *inode, u64 request)
{
	lket_write_file_lock(lket_enter(), current, inode, lket_kind_of_request(request),
			     lket_holder_behind(request), LKET_ID_LOCK_WAIT);
}

/* A note is no event, so no body of the script runs for it. */
static void lket_note_refusal(struct inode *inode, u64 request)
{
	u8 kind = lket_kind_of_request(request);
	int holder = lket_conflicting_holder(lket_file_lock_list(inode, kind), request);
	struct lket_stream *stream = lket_enter();

	lket_write_file_lock(stream, current, inode, kind, holder, LKET_ID_REFUSAL);
	lket_commit(stream, 0);
	arch_spin_unlock(&stream->lock);
}

LKET_TRACEPOINT_PROBE(flock, LKET_ID_LOCK_WAIT, "flock_lock_inode", struct inode *inode,
		      void *request, int result)
{
	if (result == LKET_FILE_LOCK_DEFERRED)
		LKET_RECORD(LKET_ID_LOCK_WAIT,
			    lket_open_file_lock_wait(inode, lket_address_of(request)));
	else if (result == LKET_FILE_LOCK_REFUSED && lket_is_traced(current) &&
		 lket_has_body(LKET_ID_LOCK_WAIT))
		LKET_AS_PROBE(NULL, lket_note_refusal(inode, lket_address_of(request)));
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
