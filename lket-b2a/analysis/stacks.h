/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel stack says about a sleep or a wake-up, from the names of its functions. */
#ifndef LKET_STACKS_H
#define LKET_STACKS_H

#include "analysis/state.h"

enum stack_meaning {
	STACK_OTHER,
	STACK_TAG,
	STACK_BLOCK_THROTTLE,
	STACK_DIRTY_THROTTLE,
	STACK_JOURNAL,
	STACK_COMPLETION,
};

struct stack_kind {
	enum stack_meaning meaning;
	const char *label;     /* of a block throttle */
	struct value function; /* the innermost that is more than plumbing; NULL with no stack */
};

const struct stack_kind *stack_kind_of(struct analysis *analysis, uint64_t id);

#endif
