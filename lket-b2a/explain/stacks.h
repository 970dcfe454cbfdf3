/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads kernel stacks by the names of their functions. Each stack is read once.
 *
 * The kernel leaves its scheduler and its locks out of a sleeper's stack. So the innermost function
 * there is the one that asked for the lock, and only the waker's stack names the lock's kind.
 */
#ifndef LKET_EXPLAIN_STACKS_H
#define LKET_EXPLAIN_STACKS_H

#include "explain/blame.h"

/* In a list, which ends with an empty one, the innermost function that any rule matches decides. */
struct stack_rule {
	const char *prefix;	     /* of a function's name */
	const struct reason *reason; /* may be NULL, if matching is all that counts */
	bool only_innermost;
};

#define MOST_RULE_LISTS (2 * CAUSE_COUNT + 2)

struct stack {
	struct text *function;		  /* the innermost that is more than plumbing, or NULL */
	uint8_t matches[MOST_RULE_LISTS]; /* for each list, the rule from 1, or 0 */
};

struct stacks {
	const struct trace *trace;
	const struct stack_rule *lists[MOST_RULE_LISTS];
	size_t list_count;
	struct map by_id;
};

/* Returns the number by which to ask for it. The list may be NULL. */
size_t stacks_add_rules(struct stacks *stacks, const struct stack_rule *list);
void stacks_free(struct stacks *stacks);

/* Never NULL: an id of 0, or one with no name, is a stack that matches nothing. */
const struct stack *stacks_read(struct stacks *stacks, uint64_t id);

static inline const struct stack_rule *stack_match(const struct stacks *stacks,
						   const struct stack *stack, size_t list)
{
	return stack->matches[list] ? &stacks->lists[list][stack->matches[list] - 1] : NULL;
}

#endif
