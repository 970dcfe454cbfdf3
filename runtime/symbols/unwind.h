/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds a copy of a thread's registers and user stack, which a BPF program has taken.
 *
 * Each frame is first offered to the process's language runtime, if it has one. For native code,
 * the binary's call frame information says how to get to the caller. Without that, the function's
 * instructions are followed to its return. Code with no file, as from a JIT compiler, is stepped
 * over by its frame pointer, and a marker says that a caller may be missing. The walk ends at the
 * outermost frame, at an address that is not code, or where the copy ends.
 */
#ifndef LKET_UNWIND_H
#define LKET_UNWIND_H

#include "symbols/binary.h"
#include "symbols/cursor.h"

#define DEEPEST_STACK 128

/* What an address of the sampled process is. */
struct code_place {
	uint64_t frame;	     /* as the trace has it; 0 unless it is code */
	struct binary *file; /* NULL if there is none to read */
	uint64_t address;    /* in that file */
};

/* `needs_all` says that the file's main unwind table has nothing for the address. */
typedef struct code_place place_finder(void *context, uint64_t address, bool needs_all);

struct unwinding {
	struct target *target; /* with the sample */
	place_finder *find;
	void *context;

	struct cursor cursor;
	uint64_t frames[DEEPEST_STACK], stack_pointers[DEEPEST_STACK]; /* innermost first */
	size_t count;
	uint64_t end;	    /* the marker that says why the stack is incomplete, or 0 */
	const char *remark; /* what could not be named, and why; or NULL */
};

/* Needs the first three members. If the stack is incomplete, its last frame is that marker. */
void unwind(struct unwinding *unwinding);

/* For the languages. The latter drops the frames that lie above that address on the stack. */
void unwinding_add(struct unwinding *unwinding, uint64_t frame);
void unwinding_cut_above(struct unwinding *unwinding, uint64_t address);

#endif
