/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/own_code.h"

#define WIDEST_CALLERS 80

bool frame_has_name(const struct source_frame *frame)
{
	return *frame->function != '[' && !strstr(frame->function, "+0x");
}

/*
 * A static program contains its C library, so a wrapper can be recognized only by its name, such as
 * pread64.
 */
static bool is_wrapper(const char *function, const char *operation)
{
	size_t stem = strcspn(operation, "0123456789");

	function += strspn(function, "_");
	return !strcmp(function, "syscall") ||
	       (stem && !strncmp(function, operation, stem) &&
		!function[stem + strspn(function + stem, "0123456789")]);
}

/*
 * A frame's kind also depends on its callers. Native code that a managed frame has called is at
 * best a library. So is native code with no lines that code with lines has called.
 */
static void find_kinds(const frame_list *frames, const char *operation, uint8_t *kinds)
{
	const struct source_frame *managed = NULL;
	bool has_managed = false, has_runtime = false, is_under_lines = false;

	vector_for_each(frame, frames) {
		has_managed |= (*frame)->is_managed;
		has_runtime |= (*frame)->is_in_runtime;
	}
	for (size_t i = frames->count; i--;) {
		const struct source_frame *frame = frames->items[i];
		enum lket_code_kind least = LKET_CODE_KIND_PROGRAM;

		if (frame->is_managed)
			managed = frame;
		else if (is_wrapper(frame->function, operation) ||
			 (has_managed && (frame->is_in_runtime || (!managed && has_runtime))))
			least = LKET_CODE_KIND_RUNTIME;
		else if (managed && *frame->function != '[')
			least = MAX(managed->kind, LKET_CODE_KIND_LIBRARY);
		else if (is_under_lines && !frame->line && *frame->function != '[')
			least = LKET_CODE_KIND_LIBRARY;
		kinds[i] = (uint8_t)MAX(frame->kind, least);
		is_under_lines |= frame->line && kinds[i] == LKET_CODE_KIND_PROGRAM;
	}
}

static size_t first_of_kind(const frame_list *frames, const uint8_t *kinds,
			    enum lket_code_kind kind)
{
	const uint8_t *found = memchr(kinds, kind, frames->count);

	return found ? (size_t)(found - kinds) : frames->count;
}

/* An offset in a stripped program says less than the library that it has called. */
static size_t find_site(const frame_list *frames, const uint8_t *kinds)
{
	size_t own = first_of_kind(frames, kinds, LKET_CODE_KIND_PROGRAM);
	size_t library = first_of_kind(frames, kinds, LKET_CODE_KIND_LIBRARY);

	if (own < frames->count && !strstr(frames->items[own]->function, "+0x"))
		return own;
	if (MIN(own, library) < frames->count)
		return MIN(own, library);
	for (size_t i = 0; i < frames->count; i++)
		if (frames->items[i]->is_managed)
			return i;
	return 0;
}

struct own_code own_code_of(struct call_stack *stack, const char *operation)
{
	const frame_list *frames = call_stack_frames(stack);
	struct own_code code = { .certain_callers = MOST_CALLERS };

	if (!frames->count)
		return code;
	AUTO_FREE uint8_t *kinds = xcalloc(frames->count, 1);

	find_kinds(frames, operation, kinds);
	size_t site = find_site(frames, kinds), count = 0, width = 0;

	code.site = frames->items[site];
	for (size_t i = 0; i < site; i++) {
		if (kinds[i] != LKET_CODE_KIND_LIBRARY || !frame_has_name(frames->items[i]))
			continue;
		code.entry = frames->items[i];
		code.innermost = code.innermost ?: code.entry;
	}
	uint8_t most =
		frame_has_name(code.site) ? kinds[site] : MAX(kinds[site], LKET_CODE_KIND_LIBRARY);

	for (size_t i = site + 1; i < frames->count && !code.has_more_callers; i++) {
		const struct source_frame *frame = frames->items[i];
		bool is_warning = *frame->function == '[' && kinds[i] == LKET_CODE_KIND_PROGRAM;

		if (kinds[i] > most || !(frame_has_name(frame) || is_warning) ||
		    (kinds[i] == LKET_CODE_KIND_RUNTIME &&
		     frame->is_managed != code.site->is_managed))
			continue;
		if (!strcmp(frame->function,
			    (count ? code.callers[count - 1] : code.site)->function))
			continue;
		/* Names in C++ and Rust are long. */
		width += strlen(frame->function);
		code.has_more_callers = count == MOST_CALLERS || (count && width > WIDEST_CALLERS);
		if (!code.has_more_callers)
			code.callers[count++] = frame;
	}
	return code;
}
