/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/stacks.h"

#include "kernel/values.h"

#include <assert.h>

size_t stacks_add_rules(struct stacks *stacks, const struct stack_rule *list)
{
	assert(stacks->list_count < MOST_RULE_LISTS);
	stacks->lists[stacks->list_count] = list;
	return stacks->list_count++;
}

void stacks_free(struct stacks *stacks)
{
	map_for_each(slot, &stacks->by_id)
		text_release(((struct stack *)slot->value)->function);
	map_free(&stacks->by_id, free);
}

static bool begins_with(const char *function, const char *prefix)
{
	return *function == *prefix && !strncmp(function, prefix, strlen(prefix));
}

static bool is_plumbing(const char *function)
{
	static const char *const prefixes[] = { "wake_up",    "default_wake", "autoremove_wake",
						"swake",      "schedule",     "io_schedule",
						"pollwake",   "complete",     "woken_wake",
						"wait_woken", "ep_autoremove" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (begins_with(function + strspn(function, "_"), prefixes[i]))
			return true;
	return false;
}

static uint8_t first_match(const struct stack_rule *list, const char *function, bool is_innermost)
{
	for (const struct stack_rule *rule = list; rule && rule->prefix; rule++)
		if ((is_innermost || !rule->only_innermost) && begins_with(function, rule->prefix))
			return (uint8_t)(rule - list + 1);
	return 0;
}

#define IS_ENTRY(prefix) || begins_with(at, prefix)

static void read_functions(const struct stacks *stacks, struct stack *stack, const char *functions)
{
	bool is_fault = false;

	for (const char *at = functions; *at; at += *at == ';') {
		size_t size = strcspn(at, ";");

		/* What an interrupt happened to land in is no part of its cause. */
		if (!is_fault && (false LKET_INTERRUPT_ENTRIES(IS_ENTRY)))
			return;
		/* With FRED, a page fault comes in by the same way. */
		is_fault |= begins_with(at, "exc_page_fault");
		for (size_t list = 0; list < stacks->list_count; list++)
			if (!stack->matches[list])
				stack->matches[list] =
					first_match(stacks->lists[list], at, !stack->function);
		if (!stack->function && !is_plumbing(at))
			stack->function = text_create(text_value(at, size));
		at += size;
	}
}

const struct stack *stacks_read(struct stacks *stacks, uint64_t id)
{
	static const struct stack none;
	struct stack *stack = id ? map_get(&stacks->by_id, id) : NULL;
	const struct text *functions =
		stack || !id ? NULL : map_get(&stacks->trace->objects.stacks, id);

	if (functions) {
		stack = NEW(struct stack);
		read_functions(stacks, stack, functions->bytes);
		map_put(&stacks->by_id, id, stack);
	}
	return stack ? stack : &none;
}
