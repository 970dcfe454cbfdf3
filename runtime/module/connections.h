/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records the events of the socket group. */
#ifndef LKET_MODULE_CONNECTIONS_H
#define LKET_MODULE_CONNECTIONS_H

#include "format/generated/events.h"
#include "kernel/connections.h"
#include "kernel/tables.h"
#include "module/access.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/open_event.h"
#include "module/records.h"
#include "module/scope.h"
#include "module/sockets.h"
#include "module/stream.h"

static u32 lket_named_ends[LKET_END_SLOTS];

/* All of the group's events begin alike. `size` says where this one ends, before any text. */
static struct lket_socket_read *lket_open_end(struct lket_stream *stream, u16 id,
					      const struct lket_connection_end *end, u16 size)
{
	struct lket_socket_read *event = lket_open(stream, id, size);

	lket_fill_end(event, end);
	if (size > LKET_SHORT_END)
		event->origin = lket_origin_of(end);
	return event;
}

/* For a read or a send, which is the current task's own doing. */
static void lket_open_transfer(u16 id, const struct lket_connection_end *end)
{
	bool has_addresses =
		lket_is_traced(current) && lket_needs_addresses(lket_named_ends, end, lket_now());
	struct lket_stream *stream = lket_enter();
	struct lket_socket_read *event =
		lket_open_end(stream, id, end, has_addresses ? sizeof(*event) : LKET_SHORT_END);
	u32 length;

	if (!has_addresses)
		return;
	if (end->flags & LKET_END_FLAG_UNIX) {
		char path[LKET_LONGEST_UNIX_PATH];
		u64 address = lket_find_unix_path(event, end->socket, &length);

		lket_put_text(stream, &event->header,
			      copy_from_kernel_nofault(path, (void *)address, length) ? NULL : path,
			      length);
		return;
	}
	lket_fill_tcp_ports(event, (void *)end->socket);
	lket_put_address(stream, &event->header, (void *)end->socket, true);
	lket_put_address(stream, &event->header, (void *)end->socket, false);
}

LKET_TRACEPOINT_PROBE(socket_state, LKET_ID_SOCKET_STATE, "inet_sock_set_state",
		      struct sock *socket, int old_state, int new_state)
{
	struct lket_connection_end end;

	if (lket_read_state_change(&end, (u64)socket, old_state, new_state, false))
		LKET_RECORD(LKET_ID_SOCKET_STATE, lket_open_end(lket_enter(), LKET_ID_SOCKET_STATE,
								&end, LKET_END_WITH_ORIGIN));
}

static void lket_on_accept(unsigned long socket, unsigned long unused)
{
	struct lket_connection_end end;

	if (lket_read_accept(&end, socket))
		lket_open_end(lket_enter(), LKET_ID_SOCKET_STATE, &end, LKET_END_WITH_ORIGIN);
}

/* The recorder's own output may be a socket, and must not make the trace grow by itself. */
static void lket_on_arrival(unsigned long socket, unsigned long unused)
{
	struct lket_connection_end end;

	if (!lket_read_arrival(&end, socket, false) ||
	    (end.flags & LKET_END_FLAG_UNIX && lket_is_tracer(current)))
		return;
	if (end.flags & LKET_END_FLAG_OPENED)
		lket_forget_addresses(lket_named_ends, end);
	lket_open_end(lket_enter(), LKET_ID_SOCKET_ARRIVE, &end,
		      end.flags & LKET_END_FLAG_OPENED ? LKET_END_WITH_ORIGIN : LKET_SHORT_END);
}

LKET_TRACEPOINT_PROBE(tcp_read, LKET_ID_SOCKET_READ, "tcp_rcv_space_adjust", struct sock *socket)
{
	struct lket_connection_end end;

	lket_read_tcp_end(&end, (u64)socket, false);
	if (in_task() && !lket_is_tracer(current))
		LKET_RECORD(LKET_ID_SOCKET_READ, lket_open_transfer(LKET_ID_SOCKET_READ, &end));
}

LKET_TRACEPOINT_PROBE(unix_read, LKET_ID_SOCKET_READ, "skb_copy_datagram_iovec",
		      const struct sk_buff *packet, int length)
{
	struct lket_connection_end end;

	if (lket_read_unix_copy(&end, (u64)packet, false) && !lket_is_tracer(current))
		LKET_RECORD(LKET_ID_SOCKET_READ, lket_open_transfer(LKET_ID_SOCKET_READ, &end));
}

/* An acknowledgement gets here too, in an interrupt. */
static void lket_on_push(unsigned long socket, unsigned long unused)
{
	struct lket_connection_end end;

	if (in_task() && lket_read_send(&end, socket, false) && !lket_is_tracer(current))
		lket_open_transfer(LKET_ID_SOCKET_SEND, &end);
}

static struct lket_function_probe lket_accept_probe = { .event = LKET_ID_SOCKET_STATE,
							.function = "security_sock_graft",
							.on_entry = lket_on_accept };
static struct lket_function_probe lket_arrival_probe = { .event = LKET_ID_SOCKET_ARRIVE,
							 .function = "sock_def_readable",
							 .on_entry = lket_on_arrival };
static struct lket_function_probe lket_push_probe = { .event = LKET_ID_SOCKET_SEND,
						      .function = "__tcp_push_pending_frames",
						      .on_entry = lket_on_push };

#endif
