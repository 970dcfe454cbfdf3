/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Accounts for all the time of every thread. Each period that the model ends gets its explanation,
 * which goes into the thread's history, into its totals, and to whatever operations the thread is
 * in.
 */
#ifndef LKET_EXPLAIN_ACCOUNTS_H
#define LKET_EXPLAIN_ACCOUNTS_H

#include "explain/explainers.h"
#include "explain/results.h"

struct explained_period {
	const struct period_end *end;
	const struct explanation *explanation;
};

struct accounts {
	HOOK(const struct explained_period) explained;

	const struct evidence *evidence;
	const struct listener *listener;
	struct explainers *explainers;
	struct period window; /* the totals are of this time */
	size_t task_offset;
	struct explanation explanation, followed;
	bool reports_open;
};

struct accounts *accounts_create(const struct evidence *evidence, struct blames *blames,
				 const struct listener *listener, struct period window);
void accounts_destroy(struct accounts *accounts);

/* The explanation of the thread's present period so far. It is valid until the next is made. */
const struct explanation *accounts_explain_present(struct accounts *accounts,
						   const struct thread *thread, uint64_t now);

/* While that is so, no event may come, and the evidence has the I/O that is in flight. */
void accounts_set_reporting_open(struct accounts *accounts, bool reports_open);

/* Adds to the thread's totals. That happens by itself to each period that ends. */
void accounts_add(struct accounts *accounts, const struct thread *thread,
		  const struct explanation *explanation);

#endif
