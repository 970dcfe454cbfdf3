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
#include "format/generated/events.h"
#include "kernel/connections.h"
#include "kernel/values.h"

/* All of the group's events begin alike. */
__noinline int emit_end(struct lket_connection_end *end, u32 id, u32 task)
{
	struct slot slot;
	struct lket_socket_read *event =
		end ? reserve_record(&slot, LKET_SHORT_END, 1, true) : NULL;

	if (event) {
		stamp(&slot, &event->header, id, LKET_SHORT_END, task);
		lket_fill_end(event, end);
		commit(&slot, LKET_SHORT_END);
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

/* For a read or a send, which is the current task's own doing. */
LKET_INLINE int emit_transfer(struct lket_connection_end *end, u32 id, bool is_unix)
{
	struct task_struct *task = current_task();
	u32 tid = in_task(task);

	return is_traced(task) && lket_needs_addresses(tables.named_ends, end)
		       ? emit_end_with_addresses(end, id, tid, is_unix)
		       : emit_end(end, id, tid);
}

__noinline int emit_accept(u64 socket)
{
	struct lket_connection_end end;

	return lket_read_accept(&end, socket)
		       ? emit_end_with_origin(&end, LKET_ID_SOCKET_STATE, in_task(current_task()))
		       : 0;
}

#endif
