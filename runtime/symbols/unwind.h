/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds a copy of a thread's registers and user stack, which a BPF program has taken.
 *
 * For each frame, the binary's call frame information (.eh_frame) says how to compute the canonical
 * frame address, and from that the caller's registers. libdw finds those rules, and they are
 * evaluated here against the copy. Code with no such table, as from a JIT compiler, is stepped over
 * by its frame pointer, and a marker says that a caller may be missing. The walk ends at the
 * outermost frame, at an address that is not code, or where the copy ends.
 */
#ifndef LKET_UNWIND_H
#define LKET_UNWIND_H

#include "bpf/samples.h"
#include "symbols/binary.h"

#define DEEPEST_STACK 128

/* What an address of the sampled process is. */
struct code_place {
	uint64_t frame;	     /* as the trace has it; 0 unless it is code */
	struct binary *file; /* NULL if there is none to read */
};

typedef struct code_place place_finder(void *context, uint64_t address);

/*
 * Fills `frames`, innermost first, and returns their number. If the stack is incomplete, the last
 * is LKET_FRAME_TOO_DEEP or LKET_FRAME_UNKNOWN.
 */
size_t unwind(const struct stack_sample *sample, place_finder *find, void *context,
	      uint64_t frames[DEEPEST_STACK]);

#endif
