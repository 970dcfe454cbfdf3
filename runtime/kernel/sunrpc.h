/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the RPC calls of NFS, as a client and as a server. */
#ifndef LKET_KERNEL_SUNRPC_H
#define LKET_KERNEL_SUNRPC_H

#ifndef __bpf__
#include <linux/nfs_fs.h>
#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/svc.h>
#include <linux/sunrpc/xprt.h>
#endif

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

#define LKET_MAX_RPC_NAME 64

/* These three may return NULL. */
LKET_INLINE const char *lket_called_procedure(const struct rpc_task *task)
{
	const struct rpc_procinfo *procedure = LKET_READ(task, tk_msg.rpc_proc);

	return procedure ? LKET_READ(procedure, p_name) : NULL;
}

LKET_INLINE const char *lket_served_procedure(const struct svc_rqst *request)
{
	const struct svc_procedure *procedure = LKET_READ(request, rq_procinfo);

	return procedure ? LKET_READ(procedure, pc_name) : NULL;
}

/* A module needs the RCU read lock. */
LKET_INLINE const char *lket_server_of(const struct rpc_clnt *client)
{
	const struct rpc_xprt *transport = LKET_READ(client, cl_xprt);

	return transport ? LKET_READ(transport, servername) : NULL;
}

LKET_INLINE __u32 lket_served_xid(const struct svc_rqst *request)
{
	return __builtin_bswap32(LKET_READ(request, rq_xid));
}

LKET_INLINE void lket_read_transmission(struct lket_sunrpc_transmit *event,
					const struct rpc_rqst *request)
{
	LKET_UNPACKED(event->rpc) = lket_id_of_address((__u64)LKET_READ(request, rq_task));
	LKET_UNPACKED(event->xid) = __builtin_bswap32(LKET_READ(request, rq_xid));
	LKET_UNPACKED(event->attempt) = LKET_READ(request, rq_ntrans);
}

LKET_INLINE void lket_read_rpc_end(struct lket_sunrpc_end *event, const struct rpc_task *task)
{
	const struct rpc_rqst *request = LKET_READ(task, tk_rqstp);

	LKET_UNPACKED(event->rpc) = lket_id_of_address((__u64)task);
	LKET_UNPACKED(event->round_trip_ns) = request ? LKET_READ(request, rq_rtt) : 0;
	LKET_UNPACKED(event->status) = LKET_READ(task, tk_status);
}

/* For a read, a write or a commit. Their structures differ, but these members have the same names.
 */
#define LKET_READ_NFS_IO(event, io, file_id)                                                       \
	(LKET_UNPACKED((event)->rpc) = lket_id_of_address((__u64) & (io)->task),                   \
	 LKET_UNPACKED((event)->file) = (file_id),                                                 \
	 LKET_UNPACKED((event)->offset) = LKET_READ(io, args.offset),                              \
	 LKET_UNPACKED((event)->bytes) = LKET_READ(io, args.count))

#endif
