/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/call_stacks.h"

#define MOST_FRAMES 128

void call_stacks_name(struct call_stacks *stacks, struct code *code, uint64_t id,
		      struct value frames)
{
	size_t count = frames.kind ? MIN(frames.size / sizeof(uint64_t), MOST_FRAMES) : 0;

	if (!count || map_get(&stacks->by_id, id))
		return;
	if (stacks->by_id.count == MAX_CALL_STACKS) {
		stacks->unnamed++;
		return;
	}
	struct call_stack *stack = xcalloc(1, sizeof(*stack) + count * sizeof(uint64_t));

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

/*
 * A static program contains its C library, so a wrapper can be recognized only by its name, such as
 * __libc_pread64.
 */
static bool is_wrapper(const char *function, const char *operation)
{
	size_t stem = strcspn(operation, "0123456789");

	function += strspn(function, "_");
	function += strncmp(function, "libc_", 5) ? 0 : 5;
	return !strcmp(function, "syscall") ||
	       (!strncmp(function, operation, stem) &&
		!function[stem + strspn(function + stem, "0123456789")]);
}

const struct source_frame *call_stack_site(struct call_stack *stack, const char *operation)
{
	const frame_list *frames = call_stack_frames(stack);

	vector_for_each(frame, frames)
		if (!(*frame)->is_system_code && !is_wrapper((*frame)->function, operation))
			return *frame;
	return frames->count ? *frames->items : NULL;
}

static bool has_name(const struct source_frame *frame)
{
	return *frame->function != '[' && !strstr(frame->function, "+0x");
}

const struct source_frame *call_stack_named_caller(struct call_stack *stack,
						   const struct source_frame *site)
{
	bool is_above = false;

	if (has_name(site))
		return NULL;
	vector_for_each(frame, call_stack_frames(stack)) {
		if (is_above && has_name(*frame) && !(*frame)->is_system_code)
			return *frame;
		is_above |= *frame == site;
	}
	return NULL;
}
