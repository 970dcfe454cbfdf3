/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records the reads and writes of NFS. On each side, the events have the same fields. */
#ifndef LKET_MODULE_NFS_H
#define LKET_MODULE_NFS_H

#include "format/generated/events.h"
#include "kernel/sunrpc.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/stream.h"

#define LKET_CLIENT_PROBE(name, id, tracepoint, type)                                              \
	static void lket_open_##name(const struct type *io)                                        \
	{                                                                                          \
		struct lket_stream *stream = lket_enter();                                         \
		u64 file = lket_name_inode(stream, io->inode);                                     \
		struct lket_##name *event = lket_open(stream, id, sizeof(*event));                 \
                                                                                                   \
		LKET_READ_NFS_IO(event, io, file);                                                 \
	}                                                                                          \
	LKET_TRACEPOINT_PROBE(name, id, tracepoint, const struct type *io)                         \
	{                                                                                          \
		LKET_RECORD(id, lket_open_##name(io));                                             \
	}

LKET_CLIENT_PROBE(nfs_read, LKET_ID_NFS_READ, "nfs_initiate_read", nfs_pgio_header)
LKET_CLIENT_PROBE(nfs_write, LKET_ID_NFS_WRITE, "nfs_initiate_write", nfs_pgio_header)
LKET_CLIENT_PROBE(nfs_commit, LKET_ID_NFS_COMMIT, "nfs_initiate_commit", nfs_commit_data)

static void lket_open_served_part(u16 id, struct svc_rqst *request, u64 offset, u32 bytes)
{
	struct lket_nfsd_read *event = lket_open(lket_enter(), id, sizeof(*event));

	event->xid = lket_served_xid(request);
	event->offset = offset;
	event->bytes = bytes;
}

#define LKET_SERVER_PROBE(name, id, tracepoint)                                                    \
	LKET_TRACEPOINT_PROBE(name, id, tracepoint, struct svc_rqst *request, void *handle,        \
			      u64 offset, u32 bytes)                                               \
	{                                                                                          \
		LKET_RECORD(id, lket_open_served_part(id, request, offset, bytes));                \
	}

LKET_SERVER_PROBE(nfsd_read, LKET_ID_NFSD_READ, "nfsd_read_start")
LKET_SERVER_PROBE(nfsd_write, LKET_ID_NFSD_WRITE, "nfsd_write_start")

#endif
