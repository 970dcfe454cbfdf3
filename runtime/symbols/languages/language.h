/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is particular to one language's runtime. To add one, write a file in this folder that fills
 * in a `struct language`, and add it to the list in languages.c.
 *
 * A process's memory and files are untrusted. Every walk of them must be bounded, and a frame that
 * is in any doubt gets no name.
 */
#ifndef LKET_LANGUAGE_H
#define LKET_LANGUAGE_H

#include "bpf/runtime_layout.h"
#include "symbols/source_lines.h"
#include "symbols/unwind.h"

/* A binary that holds a runtime. */
struct runtime {
	const struct language *language;
	struct runtime_layout layout;
	char remark[128];     /* what cannot be seen of its programs; empty if all can */
	uint64_t details[32]; /* the language's own */
};

#define RUNTIME_DETAILS(type, runtime)                                                             \
	({                                                                                         \
		_Static_assert(sizeof(type) <= sizeof((runtime)->details), "the details fit");     \
		(type *)(runtime)->details;                                                        \
	})

/* Only `recognize` is needed. */
struct language {
	/* Returns whether the binary holds this runtime, and then describes that. */
	bool (*recognize)(struct binary *binary, struct runtime *runtime);

	/*
	 * For a frame that may be the runtime's: adds what it is to the stack, and moves the cursor
	 * to its caller. If it declines, the frame is unwound as native code.
	 */
	enum step (*step)(struct unwinding *unwinding, const struct code_place *place);

	/* Runs once the thread's stack is unwound, for frames that are kept elsewhere. */
	void (*finish)(struct unwinding *unwinding);

	/* Frees what those two have kept in the target. */
	void (*free_state)(void *state);

	/* Makes sense of a name in a perf map or a jitdump. It may change the text. */
	struct source_place (*read_jit_name)(char *name);

	/* For programs that are linked with the runtime, and have a table of their functions. */
	bool (*visit_sources)(const struct runtime *runtime, uint64_t address,
			      source_visitor *visit, void *context);

	/*
	 * The thread that stops all others for a collection, and how the names begin of those that
	 * it wakes only to give them work. That list ends with NULL.
	 */
	const char *pausing_thread;
	const char *const *helper_threads;
};

/* It ends with NULL. */
extern const struct language *const languages[];

/* NULL if the binary holds none. */
const struct runtime *binary_runtime(struct binary *binary);

#endif
