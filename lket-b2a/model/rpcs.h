/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the remote calls of NFS, and a server in this kernel as it answers them. */
#ifndef LKET_MODEL_RPCS_H
#define LKET_MODEL_RPCS_H

#include "model/feed.h"

/* A time is 0 until it has come. */
struct rpc {
	uint32_t holders; /* it is freed with the last */
	uint64_t id, file;
	uint32_t xid, tid;	    /* the latter of who began it */
	struct text *what, *server; /* such as "NFSv4 READ" */
	uint64_t start, first_sent, last_sent, replied, end;
	uint32_t attempts;
};

struct serving {
	uint32_t xid, tid;
	uint64_t since, until; /* the latter is 0 while it lasts */
};

struct rpcs *rpcs_create(struct feed *feed);
void rpcs_destroy(struct rpcs *rpcs);

/*
 * Of those that the task has begun or that are for the file, the one that has ended last, and the
 * task's latest or else the file's oldest that is open. NULL if there is none.
 */
const struct rpc *rpcs_last_ended(const struct rpcs *rpcs, struct task *task, uint64_t file);
const struct rpc *rpcs_open(const struct rpcs *rpcs, struct task *task, uint64_t file);

/* NULL unless the server is in this kernel, and has taken the call up. */
const struct serving *rpcs_serving(const struct rpcs *rpcs, const struct rpc *rpc);

#endif
