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
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/connections.h"
#include "kernel/values.h"

/* A kprobe's argument is a number already. */
#define SOCKET_OF(argument) (is_kprobe ? (argument) : lket_address_of((void *)(argument)))

PROGRAM("tp_btf/inet_sock_set_state", socket_state)
{
	struct lket_connection_end end;

	if (lket_read_state_change(&end, as_number(arguments[0]), arguments[1], arguments[2]))
		emit_end_with_origin(&end, LKET_ID_SOCKET_STATE, in_any_context());
	return 0;
}

FUNCTION_PROGRAM("security_sock_graft", socket_accept)
{
	return emit_accept(SOCKET_OF(arguments[0]));
}

__noinline int read_arrival(struct lket_connection_end *end, u64 socket)
{
	return end && lket_read_arrival(end, socket);
}

LKET_INLINE int note_arrival(u64 socket)
{
	struct lket_connection_end end = { 0 };

	/* The recorder's own output may be a socket, and must not make the trace grow by itself. */
	if (!read_arrival(&end, socket) ||
	    (end.flags & LKET_END_FLAG_UNIX && is_tracer(current_task())))
		return 0;
	u32 task = in_any_context();

	WATCH(watch_arrival(end.connection, end.flags));
	if (!(end.flags & LKET_END_FLAG_OPENED))
		return emit_end(&end, LKET_ID_SOCKET_ARRIVE, task);
	lket_forget_addresses(tables.named_ends, end);
	return emit_end_with_origin(&end, LKET_ID_SOCKET_ARRIVE, task);
}

PROGRAM("tp_btf/sk_data_ready", socket_arrive)
{
	return note_arrival(lket_address_of((void *)arguments[0]));
}

FUNCTION_PROGRAM("sock_def_readable", socket_arrive_at_entry)
{
	return note_arrival(SOCKET_OF(arguments[0]));
}

LKET_INLINE bool is_in_interrupt(void)
{
	u32 context = context_of(current_task());

	return context == LKET_IN_SOFTIRQ || context == LKET_IN_HARDIRQ;
}

/* The kernel's own users of TCP may read in an interrupt, which is not the current task's doing. */
PROGRAM("tp_btf/tcp_rcv_space_adjust", socket_read)
{
	struct lket_connection_end end;

	if (is_tracer(current_task()) || is_in_interrupt())
		return 0;
	lket_read_tcp_end(&end, lket_address_of((void *)arguments[0]));
	return emit_transfer(&end, LKET_ID_SOCKET_READ, false);
}

__noinline int read_unix_copy(struct lket_connection_end *end, u64 packet)
{
	return end && lket_read_unix_copy(end, packet);
}

PROGRAM("tp_btf/skb_copy_datagram_iovec", socket_read_unix)
{
	struct lket_connection_end end = { 0 };

	if (!read_unix_copy(&end, lket_address_of((void *)arguments[0])) ||
	    is_tracer(current_task()))
		return 0;
	return emit_transfer(&end, LKET_ID_SOCKET_READ, true);
}

LKET_INLINE int note_send(u64 socket)
{
	struct lket_connection_end end;

	if (!lket_read_send(&end, socket) || is_tracer(current_task()))
		return 0;
	WATCH(end.flags & LKET_END_FLAG_SERVER ? watch_answer(end.connection) : 0);
	return emit_transfer(&end, LKET_ID_SOCKET_SEND, false);
}

PROGRAM("tp_btf/sock_send_length", socket_send)
{
	return (int)arguments[1] > 0 ? note_send(lket_address_of((void *)arguments[0])) : 0;
}

/* An acknowledgement gets here too, in an interrupt. */
FUNCTION_PROGRAM("__tcp_push_pending_frames", socket_send_at_entry)
{
	return is_in_interrupt() ? 0 : note_send(SOCKET_OF(arguments[0]));
}
