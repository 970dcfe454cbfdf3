/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples of where threads were in their code. Each stands for a period of time, so the samples
 * that fall on a step of a critical path say how that step's time was shared.
 */
#ifndef LKET_EXPLAIN_CODE_SAMPLES_H
#define LKET_EXPLAIN_CODE_SAMPLES_H

#include "reader/call_stacks.h"

struct history;
struct histories;
struct path_node;

struct code_sample {
	struct call_stack *stack;  /* may be NULL */
	struct text *kernel_stack; /* NULL unless it was running in the kernel */
	uint64_t ns;
	uint64_t count;
	struct path_node *node; /* the step on which it fell */
};

/* Equal ones are merged as it grows. */
typedef VECTOR(struct code_sample) code_sample_list;

void code_samples_add(code_sample_list *list, struct code_sample sample);

/* Merges all that are equal, and puts them in the order of their nodes. */
void code_samples_merge(code_sample_list *list);

void code_samples_listen(struct histories *histories);

/* Adds those of the thread between the two times, which it spent in that step. */
void code_samples_take(code_sample_list *list, const struct history *history, uint64_t since,
		       uint64_t until, struct path_node *node);

#endif
