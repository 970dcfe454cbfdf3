/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/call_stacks.h"

#define MOST_FRAMES 128

void call_stacks_name(struct call_stacks *stacks, struct code *code, uint64_t id,
		      struct value frames)
{
	size_t count = frames.kind ? MIN(frames.size / sizeof(uint64_t), MOST_FRAMES) : 0;

	if (!count || map_get(&stacks->by_id, id))
		return;
	/* Samples are many, and must leave room for the stacks of slow operations. */
	if (!(id & LKET_STACK_OF_OPERATION) && stacks->by_id.count >= MAX_CALL_STACKS / 4 * 3)
		return;
	if (stacks->by_id.count == MAX_CALL_STACKS) {
		stacks->unnamed++;
		return;
	}
	struct call_stack *stack = xcalloc(1, sizeof(*stack) + count * sizeof(uint64_t));

	stack->id = id;
	stack->code = code;
	stack->count = count;
	memcpy(stack->frames, frames.text, count * sizeof(uint64_t));
	map_put(&stacks->by_id, id, stack);
}

static void destroy(void *stack)
{
	free(((struct call_stack *)stack)->resolved.items);
	free(stack);
}

void call_stacks_free(struct call_stacks *stacks)
{
	map_free(&stacks->by_id, destroy);
}

const frame_list *call_stack_frames(struct call_stack *stack)
{
	static const frame_list none;

	if (!stack || stack->resolved.count)
		return stack ? &stack->resolved : &none;
	for (size_t i = 0; i < stack->count; i++) {
		const frame_list *frames = code_source_at(stack->code, stack->frames[i]);

		vector_for_each(frame, frames)
			vector_push(&stack->resolved, *frame);
	}
	return &stack->resolved;
}
