/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tcp, udp, sunrpc, nfs and nfsd groups. */
#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sockets.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "kernel/datagrams.h"
#include "kernel/sockets.h"
#include "kernel/sunrpc.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/*
 * The event refers to the socket only if a traced process has used it, so that the trace has named
 * it.
 */
#define EMIT_REMOTE(NAME, name, address)                                                           \
	do {                                                                                       \
		struct sock *socket = (void *)(address);                                           \
		u64 file = lket_id_of_socket(socket);                                              \
                                                                                                   \
		EMIT_WITH_TEXT(NAME, name, in_any_context(), LKET_UNPACKED(event->file) = file,    \
			       event->present = file && FILE_SLOT(file).id == file,                \
			       LKET_UNPACKED(event->port) = lket_remote_port(socket),              \
			       size = put_address(level, size, (u64)socket, false));               \
	} while (0)

PROGRAM("tp_btf/inet_sock_set_state", tcp_connect)
{
	if ((int)arguments[2] == LKET_SOCKET_CONNECTS && is_traced(current_task()))
		EMIT_REMOTE(TCP_CONNECT, tcp_connect, as_number(arguments[0]));
	return 0;
}

PROGRAM("tp_btf/tcp_retransmit_skb", tcp_retransmit)
{
	EMIT_REMOTE(TCP_RETRANSMIT, tcp_retransmit, as_number(arguments[0]));
	return 0;
}

__noinline int emit_udp_send(u64 socket, u64 message)
{
	u64 task = lket_address_of(current_task()), bytes;

	if (!lket_is_udp_client((void *)socket) || !lket_has_whole_destination((void *)message))
		return 0;
	struct lket_datagram_peer *peer = lket_remember_peer(tables.datagram_peers, (void *)task,
							     (void *)socket, (void *)message);
	bool is_long = lket_find_destination((void *)socket, (void *)message, &bytes);

	if (peer && lket_may_record_packet(&tables.send_rate))
		EMIT_WITH_TEXT(UDP_SEND, udp_send, in_task(current_task()),
			       LKET_UNPACKED(event->port) = peer->port,
			       size = put_address_at(level, size, bytes, is_long));
	return 0;
}

#define DATAGRAM_PROGRAM(function, name)                                                           \
	FUNCTION_PROGRAM(function, name)                                                           \
	{                                                                                          \
		return is_traced(current_task())                                                   \
			       ? emit_udp_send(as_number(arguments[0]), as_number(arguments[1]))   \
			       : 0;                                                                \
	}

DATAGRAM_PROGRAM("udp_sendmsg", udp_send)
DATAGRAM_PROGRAM("udpv6_sendmsg", udp_send_v6)

#define PUT_NAME(address) size = put_kernel_text(level, size, (u64)(address), LKET_MAX_RPC_NAME)

LKET_INLINE bool is_listed_procedure(enum rpc_event event, const char *name)
{
	union {
		char bytes[sizeof(u64) + 1];
		u64 start;
	} read = { 0 };

	if (bpf_probe_read_kernel_str(read.bytes, sizeof(read.bytes), name) <= 1)
		return false;
	for (int i = 0; i < MAX_PROCEDURES; i++)
		if (settings.procedures[event][i] == read.start)
			return true;
	return false;
}

#define WANTS_CALL(event, task)                                                                    \
	(!settings.procedures[event][0] || is_listed_procedure(event, lket_called_procedure(task)))

#define WANTS_REQUEST(event, request)                                                              \
	(!settings.procedures[event][0] ||                                                         \
	 is_listed_procedure(event, lket_served_procedure(request)))

PROGRAM("tp_btf/rpc_task_begin", sunrpc_begin)
{
	struct rpc_task *task = (void *)as_number(arguments[0]);
	struct rpc_clnt *client = LKET_PEEK(task, tk_client);

	if (client && WANTS_CALL(RPC_BEGIN, task))
		EMIT_WITH_TEXT(SUNRPC_BEGIN, sunrpc_begin, in_any_context(),
			       LKET_UNPACKED(event->rpc) = lket_id_of_address((u64)task),
			       LKET_UNPACKED(event->version) = LKET_PEEK(client, cl_vers),
			       PUT_NAME(LKET_PEEK(client, cl_program, name)),
			       PUT_NAME(lket_called_procedure(task)),
			       PUT_NAME(lket_server_of(client)));
	return 0;
}

PROGRAM("tp_btf/xprt_transmit", sunrpc_transmit)
{
	struct rpc_rqst *request = (void *)as_number(arguments[0]);

	if ((int)arguments[1] >= 0)
		EMIT(SUNRPC_TRANSMIT, sunrpc_transmit, in_task(current_task()),
		     lket_read_transmission(event, request));
	return 0;
}

PROGRAM("tp_btf/rpc_task_end", sunrpc_end)
{
	struct rpc_task *task = (void *)as_number(arguments[0]);

	if (!WANTS_CALL(RPC_END, task))
		return 0;
	EMIT(SUNRPC_END, sunrpc_end, in_task(current_task()), lket_read_rpc_end(event, task));
	return 0;
}

PROGRAM("tp_btf/svc_process", sunrpc_serve)
{
	struct svc_rqst *request = (void *)as_number(arguments[0]);
	u64 program = as_number(arguments[1]);
	u32 xid = lket_served_xid(request);

	if (!WANTS_REQUEST(RPC_SERVE, request))
		return 0;
	EMIT_WITH_TEXT(SUNRPC_SERVE, sunrpc_serve, in_task(current_task()),
		       LKET_UNPACKED(event->xid) = xid,
		       LKET_UNPACKED(event->version) = LKET_PEEK(request, rq_vers),
		       PUT_NAME(program), PUT_NAME(lket_served_procedure(request)));
	return 0;
}

PROGRAM("tp_btf/svc_stats_latency", sunrpc_reply)
{
	struct svc_rqst *request = (void *)as_number(arguments[0]);
	u32 xid = lket_served_xid(request);

	if (!WANTS_REQUEST(RPC_REPLY, request))
		return 0;
	EMIT(SUNRPC_REPLY, sunrpc_reply, in_task(current_task()), LKET_UNPACKED(event->xid) = xid);
	return 0;
}

#define CLIENT_PROGRAM(hook, NAME, name, type)                                                     \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		struct type *io = (void *)as_number(arguments[0]);                                 \
		u64 file = name_inode((u64)LKET_PEEK(io, inode));                                  \
                                                                                                   \
		EMIT(NAME, name, in_task(current_task()), LKET_READ_NFS_IO(event, io, file));      \
		return 0;                                                                          \
	}

CLIENT_PROGRAM("nfs_initiate_read", NFS_READ, nfs_read, nfs_pgio_header)

CLIENT_PROGRAM("nfs_initiate_write", NFS_WRITE, nfs_write, nfs_pgio_header)

CLIENT_PROGRAM("nfs_initiate_commit", NFS_COMMIT, nfs_commit, nfs_commit_data)

#define SERVER_PROGRAM(hook, NAME, name)                                                           \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		u32 xid = lket_served_xid((void *)as_number(arguments[0])), bytes = arguments[3];  \
		u64 offset = arguments[2];                                                         \
                                                                                                   \
		EMIT(NAME, name, in_task(current_task()), LKET_UNPACKED(event->xid) = xid,         \
		     LKET_UNPACKED(event->offset) = offset, LKET_UNPACKED(event->bytes) = bytes);  \
		return 0;                                                                          \
	}

SERVER_PROGRAM("nfsd_read_start", NFSD_READ, nfsd_read)

SERVER_PROGRAM("nfsd_write_start", NFSD_WRITE, nfsd_write)
