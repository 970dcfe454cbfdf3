/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Node.js. V8 keeps the frame pointer in all of its code, and names that code in a perf map. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/languages/jit_map.h"

#define INTERPRETED "[interpreted JavaScript]"

/* An interpreted function's frame points to its bytecode, which a perf map also names. */
#define BYTECODE_IN_FRAME (-32)
#define LENGTH_IN_BYTECODE                                                                         \
	11 /* from the tagged pointer to the upper half of that small integer                      \
	    */
#define SHORTEST_HEADER 32
#define LONGEST_HEADER 80

static bool recognize(struct binary *binary, struct runtime *runtime)
{
	runtime->layout.reads_memory = true;
	return binary_exports(binary, "node_module_register");
}

static bool is_interpreter(const char *name)
{
	static const char *const prefixes[] = { "BytecodeHandler:",
						"Builtin:InterpreterEntryTrampoline",
						"Builtin:InterpreterEnterAt", NULL };

	return has_any_prefix(name, prefixes);
}

/* Cuts off ":12" and returns 12, or 0. */
static uint32_t cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !isdigit((uint8_t)colon[1]))
		return 0;
	*colon = '\0';
	return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* A function is such as "JS:*render /srv/app.js:3:22". The signs say how it was compiled. */
static struct source_place read_name(char *name)
{
	static const char *const functions[] = {
		"JS:", "LazyCompile:", "Function:", "Eval:", "Script:", "InterpretedFunction:", NULL
	};

	if (is_interpreter(name))
		return (struct source_place){ INTERPRETED };
	if (!has_any_prefix(name, functions)) {
		/* Other kinds of code may be named after the program's data. */
		name[strncmp(name, "Builtin:", 8) ? strcspn(name, ": ") : strlen(name)] = '\0';
		return (struct source_place){ name, .kind = LKET_CODE_KIND_RUNTIME };
	}
	name = strchr(name, ':') + 1;
	name += *name == 'o' && name[1] && strchr("*+", name[1]);
	name += strspn(name, "*~^+'");
	uint32_t last = cut_number(name), line = cut_number(name) ?: last;
	char *file = strstr(name, " /") ?: strstr(name, " file://") ?: strrchr(name, ' ');

	if (strstr(name, " data:"))
		*strstr(name, " data:") = '\0'; /* it is the source itself */
	if (!file || !line || file >= name + strlen(name))
		return (struct source_place){ *name ? name : "(anonymous)" };
	*file++ = '\0';
	return (struct source_place){ *name ? name : "(anonymous)", file, line,
				      !strncmp(file, "node:", 5)       ? LKET_CODE_KIND_RUNTIME
				      : strstr(file, "/node_modules/") ? LKET_CODE_KIND_LIBRARY
								       : LKET_CODE_KIND_PROGRAM };
}

/* The collector may move bytecode with no word in the map, so its length has to agree. */
static uint64_t interpreted_frame(struct unwinding *unwinding)
{
	struct target *target = unwinding->target;
	uint64_t frame, bytecode;

	if (!cursor_register(&unwinding->cursor, FRAME_POINTER, &frame) ||
	    !cursor_read(&unwinding->cursor, frame + (uint64_t)BYTECODE_IN_FRAME, &bytecode))
		return 0;
	uint64_t length = target_number(target, bytecode + LENGTH_IN_BYTECODE, sizeof(uint32_t));

	for (uint64_t header = SHORTEST_HEADER; header <= LONGEST_HEADER; header++) {
		const struct jit_code *code = jit_map_find(target, bytecode + header);

		if (code && code->start == bytecode + header)
			return !length || code->size == length ? jit_map_frame(target, code->start)
							       : 0;
	}
	return 0;
}

/* Many built-in functions make no frame, so the frame pointer would pass over their caller. */
static bool has_no_frame(struct unwinding *unwinding, const struct jit_code *code)
{
	struct cursor caller = unwinding->cursor;

	return code && !caller.is_return && !strncmp(code->name, "Builtin:", 8) &&
	       cursor_leave_leaf(&caller) == STEPPED &&
	       (code = jit_map_find(unwinding->target, caller.pc)) &&
	       strncmp(code->name, "Builtin:", 8) != 0;
}

static enum step step(struct unwinding *unwinding, const struct code_place *place)
{
	struct target *target = unwinding->target;
	struct cursor *cursor = &unwinding->cursor;

	if (place->frame != LKET_FRAME_ANONYMOUS &&
	    !(place->file && place->file->runtime &&
	      !binary_has_frame_at(place->file, place->address)))
		return DECLINED;
	const struct jit_code *code = jit_map_find(target, cursor_address(cursor));
	uint64_t frame = code && is_interpreter(code->name) ? interpreted_frame(unwinding) : 0;
	bool is_leaf = !(code && is_interpreter(code->name)) && has_no_frame(unwinding, code);

	/* Assembly code of a library has no unwind table either, but it calls nothing. */
	if (!code && place->file && !cursor->is_return)
		frame = place->frame;
	frame = frame ?: jit_map_frame(target, cursor_address(cursor));
	if (!frame) {
		unwinding->remark = "the names of JavaScript functions, which need node's flag "
				    "--perf-basic-prof";
		frame = frame_named(target->names, (struct source_place){ "[JavaScript]" });
	}
	unwinding_add(unwinding, frame);
	return is_leaf ? cursor_leave_leaf(cursor) : cursor_follow_frame_pointer(cursor);
}

const struct language node_language = { recognize, step, .read_jit_name = read_name };
