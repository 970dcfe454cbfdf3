/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The socket group. Before Linux 6.3, two of its tracepoints are functions. */
#include "bpf/access.h"
#include "bpf/connections.h"
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/connections.h"
#include "kernel/values.h"

PROGRAM("tp_btf/inet_sock_set_state", socket_state)
{
	struct lket_connection_end end;

	if (lket_read_state_change(&end, arguments[0], arguments[1], arguments[2], true))
		emit_end_with_origin(&end, LKET_ID_SOCKET_STATE, in_any_context());
	return 0;
}

FUNCTION_PROGRAM("security_sock_graft", socket_accept)
{
	return emit_accept(lket_untyped(arguments[0], !is_kprobe));
}

/* These two are for a kprobe, and for a kernel whose Unix sockets are a module and cannot be typed.
 */
__noinline int read_untyped_arrival(struct lket_connection_end *end, u64 socket)
{
	return end && lket_read_arrival(end, socket, false);
}

__noinline int read_untyped_copy(struct lket_connection_end *end, u64 packet)
{
	return end && lket_read_unix_copy(end, packet, false);
}

LKET_INLINE int note_arrival(u64 socket, bool is_typed)
{
	struct lket_connection_end end;
	struct slot slot;

	if (is_typed && settings.type_of_unix_sock) {
		if (!lket_read_arrival(&end, socket, true))
			return 0;
	} else {
		end = (struct lket_connection_end){ 0 };
		if (!read_untyped_arrival(&end, lket_untyped(socket, is_typed)))
			return 0;
	}
	struct task_struct *task = current_task();
	u32 tid = task->pid;

	/* The recorder's own output may be a socket, and must not make the trace grow by itself. */
	if (unlikely(traits_of(task, tid) & IS_TRACER)) {
		if (end.flags & LKET_END_FLAG_UNIX)
			return 0;
		name_with_tid(task, tid);
	}
	if (!begin_record(&slot))
		return 0;
	tid |= soft_context_of(task, slot.ring) << LKET_CONTEXT_SHIFT;
	WATCH(watch_arrival(end.connection, end.flags, slot.time));
	if (!(end.flags & LKET_END_FLAG_OPENED))
		return emit_end(&slot, &end, LKET_ID_SOCKET_ARRIVE, tid, AT_ARRIVAL);
	lket_forget_addresses(tables.named_ends, end);
	return emit_end_with_origin(&end, LKET_ID_SOCKET_ARRIVE, tid);
}

PROGRAM("tp_btf/sk_data_ready", socket_arrive)
{
	return note_arrival(arguments[0], true);
}

FUNCTION_PROGRAM("sock_def_readable", socket_arrive_at_entry)
{
	return note_arrival(arguments[0], !is_kprobe);
}

PROGRAM("tp_btf/tcp_rcv_space_adjust", socket_read)
{
	struct lket_connection_end end;

	return lket_read_tcp_end(&end, arguments[0], true) ? emit_transfer(&end, AT_TCP_READ, true)
							   : 0;
}

PROGRAM("tp_btf/skb_copy_datagram_iovec", socket_read_unix)
{
	struct lket_connection_end end;

	if (settings.type_of_unix_sock) {
		if (!lket_read_unix_copy(&end, arguments[0], true))
			return 0;
	} else {
		end = (struct lket_connection_end){ 0 };
		if (!read_untyped_copy(&end, lket_untyped(arguments[0], true)))
			return 0;
	}
	return emit_transfer(&end, AT_UNIX_READ, false);
}

PROGRAM("tp_btf/sock_send_length", socket_send)
{
	struct lket_connection_end end;

	return (int)arguments[1] > 0 && lket_read_send(&end, arguments[0], true)
		       ? emit_transfer(&end, AT_SEND, false)
		       : 0;
}

FUNCTION_PROGRAM("__tcp_push_pending_frames", socket_send_at_entry)
{
	struct lket_connection_end end;

	return lket_read_send(&end, arguments[0], !is_kprobe) ? emit_transfer(&end, AT_SEND, true)
							      : 0;
}
