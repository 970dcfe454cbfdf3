/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the events of the socket group. */
#ifndef LKET_BPF_CONNECTIONS_H
#define LKET_BPF_CONNECTIONS_H

#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sockets.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/connections.h"
#include "kernel/values.h"

/* All of the group's events begin alike. The slot has been begun. */
LKET_INLINE int emit_end(struct slot *slot, const struct lket_connection_end *end, u32 id, u32 task,
			 enum writer writer)
{
	struct lket_socket_read *event = reserve_begun(slot, LKET_SHORT_END, 1);

	if (event) {
		stamp(slot, &event->header, id, LKET_SHORT_END, task);
		lket_fill_end(event, end);
		commit_as(slot, LKET_SHORT_END, writer);
	}
	return 0;
}

__noinline int emit_end_with_origin(struct lket_connection_end *end, u32 id, u32 task)
{
	if (!end)
		return 0;
	u64 origin = lket_origin_of(end);
	struct slot slot;
	struct lket_socket_read *event = reserve(&slot, LKET_END_WITH_ORIGIN, 1);

	if (event) {
		stamp(&slot, &event->header, id, LKET_END_WITH_ORIGIN, task);
		lket_fill_end(event, end);
		LKET_UNPACKED(event->origin) = origin;
		commit(&slot, LKET_END_WITH_ORIGIN);
	}
	return 0;
}

LKET_INLINE int emit_end_with_addresses(struct lket_connection_end *end, u32 id, u32 task,
					bool is_unix)
{
	u32 level = claim_scratch(1), size = sizeof(struct lket_socket_read), length;
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_socket_read *event = (void *)scratch->record;

	lket_fill_end(event, end);
	LKET_UNPACKED(event->origin) = lket_origin_of(end);
	if (is_unix) {
		u64 path = lket_find_unix_path(event, end->socket, &length);

		size = put_kernel_text(level, size, path, length);
	} else {
		lket_fill_tcp_ports(event, (void *)end->socket);
		size = put_address(level, put_address(level, size, end->socket, true), end->socket,
				   false);
	}
	send_scratch(level, id, size, task, 1);
	return 0;
}

/*
 * For a read or a send, if it is the current task's own doing. The kernel's own users of TCP may
 * read in a softirq, and an acknowledgement that arrives may have more sent.
 */
LKET_INLINE int emit_transfer(struct lket_connection_end *end, enum writer writer,
			      bool may_be_in_softirq)
{
	u32 id = writer == AT_SEND ? LKET_ID_SOCKET_SEND : LKET_ID_SOCKET_READ;
	struct task_struct *task = current_task();
	u32 tid = task->pid, traits = traits_of(task, tid);
	struct slot slot;

	if (traits & IS_TRACER || !begin_record(&slot))
		return 0;
	u32 context = may_be_in_softirq ? soft_context_of(task, slot.ring) : LKET_IN_TASK;

	if (context == LKET_IN_SOFTIRQ || context == LKET_IN_HARDIRQ)
		return 0;
	if (id == LKET_ID_SOCKET_SEND && end->flags & LKET_END_FLAG_SERVER)
		WATCH(watch_answer(end->connection, slot.time));
	return traits & IS_IN_SCOPE && in_traced_cgroup() &&
			       unlikely(lket_needs_addresses(TABLE(named_ends), end, slot.time))
		       ? emit_end_with_addresses(end, id, tid, writer == AT_UNIX_READ)
		       : emit_end(&slot, end, id, tid, writer);
}

__noinline int emit_accept(u64 socket)
{
	struct lket_connection_end end;

	return lket_read_accept(&end, socket)
		       ? emit_end_with_origin(&end, LKET_ID_SOCKET_STATE, in_task(current_task()))
		       : 0;
}

#endif
