/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells RPC calls apart by their procedure. */
#ifndef LKET_MODULE_SUNRPC_H
#define LKET_MODULE_SUNRPC_H

#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/svc.h>
#include <linux/sunrpc/xprt.h>

#include "module/runtime.h"

/* Both may return NULL. */
static inline const char *lket_called_procedure(const struct rpc_task *task)
{
	return task->tk_msg.rpc_proc ? task->tk_msg.rpc_proc->p_name : NULL;
}

static inline const char *lket_served_procedure(const struct svc_rqst *request)
{
	return request->rq_procinfo ? request->rq_procinfo->pc_name : NULL;
}

/* `list` has spaces between its names. */
static bool lket_is_listed(const char *procedure, const char *list)
{
	for (size_t size; procedure && *list; list = skip_spaces(list + size)) {
		size = strcspn(list, " ");
		if (size == strlen(procedure) && !memcmp(list, procedure, size))
			return true;
	}
	return false;
}

#endif
