/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code in which a step of a critical path spent its time. A slow wait has its own stack. The
 * rest of the time is shared among the samples that fell on it.
 */
#ifndef LKET_REPORT_STEP_CODE_H
#define LKET_REPORT_STEP_CODE_H

#include "explain/code_samples.h"
#include "explain/path_tree.h"
#include "report/own_code.h"

/* A site that has less of its step is not shown. */
#define PARTS_FOR_SITE 10

/* One function of the program, or for a wait one line of it. */
struct code_site {
	uint64_t ns;
	uint64_t samples; /* 0 if all of its time is from stacks of slow waits */
	bool is_certain;  /* it has such a stack, or more than a few samples */

	bool is_caller; /* it is where most of the time is spent below, as no one site has much */

	/* Only what most of its time has in common. */
	struct own_code code;
	const struct text *kernel_stack; /* the commonest, if most of it ran in the kernel */
	const struct text
		*kernel_function; /* a stack that begins with the one that has nearly all */
	uint64_t kernel_ns;

	struct call_stack *stack; /* the commonest */
};

/* Longest first, and then perhaps their common caller. A zeroed one has none. */
typedef VECTOR(struct code_site) step_code;

/* Time in a node. Of a hop, it may be only a part of the `whole`. */
struct node_time {
	const struct path_node *node;
	uint64_t ns, whole;
};

typedef VECTOR(struct node_time) node_time_list;

/* `samples` must have been merged. The caller frees the result's items. */
step_code step_code_of(const node_time_list *nodes, const code_sample_list *samples);

#endif
