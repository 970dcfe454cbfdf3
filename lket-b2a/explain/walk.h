/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The walk that finds a critical path. It starts at the end of a period of one thread, and goes
 * back in time. Where the thread waited for another task, it goes on in that task, and so on.
 *
 * Work that a task on the path has set off, such as a child, is followed back to where it was set
 * off. Anyone else, such as a lock's holder, is followed only for the length of the wait.
 *
 * Thousands of threads may wait for the same million stretches of one task. So the result for each
 * long jump in a history is kept as sums, and a long period takes few of those.
 */
#ifndef LKET_EXPLAIN_WALK_H
#define LKET_EXPLAIN_WALK_H

#include "explain/code_samples.h"
#include "explain/history_reader.h"
#include "explain/path_tree.h"
#include "explain/stages.h"

struct walker {
	struct history_reader reader;
	struct path_tree tree;
	struct blame *for_thread;
	const struct path_tree *remote; /* the chains of requests on other machines; may be NULL */
	struct map sums;		/* by the id of the stretch that jumps */
	struct path_tree tree_of_sums;	/* each chain begins in the thread whose jump it is */
	uint64_t sums_paid_at;		/* the id in the spool that makes up for the work in them */
	size_t summed_chains;
	uint64_t histories_forgotten;
	int nesting;
	bool keeps_tree; /* else it is emptied between walks, when it has grown large */
};

/* A part of the path. The parts come from the latest to the earliest. */
struct path_part {
	struct path_node *leaf;
	uint64_t start, end;
	uint32_t requests;
	bool is_sum; /* its length is right, but it may have been elsewhere nearby */
};

struct question {
	struct history *history;
	uint64_t since, until;

	/*
	 * Decides what one of the thread's own waits is to this question: WAIT_HELD_UP to follow
	 * it, WAIT_IN_JOB to follow it only as far as it leads to work, WAIT_UNCLEAR to follow it
	 * but leave the rest marked as idle, and else to leave it alone. If NULL, all are followed.
	 */
	enum wait_kind (*judge)(void *context, const struct edge *edge);
	void (*take)(void *context, const struct path_part *part);
	void *context;
	code_sample_list *samples; /* gets those that fall on the path; may be NULL */

	uint64_t stages;  /* if not 0, the walk is of that request, and the thread only names it */
	size_t most_hops; /* 0 for any number */
	bool needs_order; /* so no sums are used */
	bool may_sum_own_time;	   /* it only borrows the thread's time, as others may too */
	bool goes_back_to_creator; /* from before the thread began */
};

void walker_init(struct walker *walker, struct histories *histories, struct blames *blames);
void walker_free(struct walker *walker);

/* Forgets the tree, the sums, and what it knows of periods that have not ended. */
void walker_reset(struct walker *walker);

void walk_path(struct walker *walker, const struct question *question);

#endif
