/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user stacks of slow operations and of samples. Each is symbolized only when it is first
 * needed. */
#ifndef LKET_READER_CALL_STACKS_H
#define LKET_READER_CALL_STACKS_H

#include "reader/code.h"

#define MAX_CALL_STACKS (1 << 18)

/* It lasts as long as its trace. */
struct call_stack {
	uint64_t id;
	struct code *code;
	frame_list resolved;
	size_t count;
	uint64_t frames[];
};

struct call_stacks {
	struct map by_id;
	uint64_t unnamed; /* names beyond the limit */
};

void call_stacks_name(struct call_stacks *stacks, struct code *code, uint64_t id,
		      struct value frames);
void call_stacks_free(struct call_stacks *stacks);

/* Innermost first, with inlined functions. A NULL stack has none. */
const frame_list *call_stack_frames(struct call_stack *stack);

#endif
