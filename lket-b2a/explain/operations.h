/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the operations of every kind, completes each from its tally, and hands it out. */
#ifndef LKET_EXPLAIN_OPERATIONS_H
#define LKET_EXPLAIN_OPERATIONS_H

#include "explain/accounts.h"
#include "explain/tally.h"

struct operation_in_thread {
	struct task *task;
	const struct operation *operation;
};

struct operations {
	HOOK(const struct operation_in_thread)
	reported; /* only those of a thread that is in a span */

	const struct evidence *evidence;
	struct accounts *accounts;
	const struct listener *listener;
	uint64_t count;
	struct explanation explanation; /* for explaining one operation at a time */
};

/* `task` is the thread whose own time it took, or NULL. */
void operations_report(struct operations *operations, struct task *task,
		       struct operation *operation, struct tally *time);

/* The same, but it is not handed out. */
void operations_complete(struct operations *operations, struct task *task,
			 struct operation *operation, struct tally *time);

#endif
