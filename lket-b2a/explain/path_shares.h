/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The critical path of a short period of one thread, as the blames that operations are made of. */
#ifndef LKET_EXPLAIN_PATH_SHARES_H
#define LKET_EXPLAIN_PATH_SHARES_H

#include "explain/walk.h"

enum path_use {
	PATH_OF_OPERATION, /* only waits that held the thread up are followed; the rest are idle */
	PATH_BORROWED,	   /* the same, for an I/O that waited for the thread, as many others may */
	PATH_OF_SPAN,	   /* every wait is followed, for the span was not over */
};

/* Whether an operation's wait with this edge is followed at all. */
static inline bool operation_follows(enum wait_kind wait)
{
	return wait == WAIT_HELD_UP || wait == WAIT_IN_JOB;
}

/* Continues the explanation with the task's path, up to `until`. */
void explanation_add_path(struct explanation *explanation, struct walker *walker, struct task *task,
			  uint64_t until, enum path_use use);

/* The same for a request's stages, up to the explanation's end. */
void explanation_add_request(struct explanation *explanation, struct walker *walker,
			     struct history *server, uint64_t stages);

/* What the task did in the part of the explanation that is still to come. The caller frees the
 * result. */
struct explanation explanation_of_other(const struct explanation *explanation,
					struct walker *walker, struct task *task, uint64_t until);

#endif
