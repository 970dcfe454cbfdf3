/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records what happens to a TCP connection. */
#ifndef LKET_MODULE_TCP_H
#define LKET_MODULE_TCP_H

#include "format/generated/events.h"
#include "kernel/sockets.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/sockets.h"
#include "module/stream.h"

/*
 * Both events have the same fields. They refer to the socket only if a traced process has used it,
 * so that the trace has named it.
 */
static void lket_open_remote(u16 id, struct sock *socket)
{
	struct lket_stream *stream = lket_enter();
	struct lket_tcp_connect *event = lket_open(stream, id, sizeof(*event));

	event->file = lket_id_of_socket(socket);
	event->present = event->file && lket_is_named(event->file) ? LKET_TCP_CONNECT_HAS_FILE : 0;
	event->port = lket_remote_port(socket);
	lket_put_address(stream, &event->header, socket, false);
}

#endif
