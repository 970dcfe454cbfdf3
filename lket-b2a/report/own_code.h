/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks from a stack what its program's author wants to see, and leaves out the runtime's frames.
 */
#ifndef LKET_REPORT_OWN_CODE_H
#define LKET_REPORT_OWN_CODE_H

#include "reader/call_stacks.h"

#define MOST_CALLERS 4

struct own_code {
	/*
	 * The call site: the innermost of the program's own frames. Failing that it is a library's,
	 * and then the runtime's. NULL for an empty stack.
	 */
	const struct source_frame *site;

	/* Of the library code that the site has called: where it was entered, and where it was. */
	const struct source_frame *entry, *innermost; /* both may be NULL */

	const struct source_frame *callers[MOST_CALLERS]; /* those with names; the rest are NULL */
	bool has_more_callers;
	size_t certain_callers; /* those after this many hold only for most of the time */
};

/* `operation` is the name of the call that was made there, or "". */
struct own_code own_code_of(struct call_stack *stack, const char *operation);

/* As opposed to an offset in a stripped binary, or a marker. */
bool frame_has_name(const struct source_frame *frame);

/* Whether the stack has nothing but a runtime's native code, as that of an idle thread of Go. */
static inline bool is_runtime_alone(const struct own_code *code)
{
	return code->site->kind == LKET_CODE_KIND_RUNTIME && !code->site->is_managed;
}

#endif
