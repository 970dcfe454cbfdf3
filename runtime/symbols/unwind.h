/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a copy of a stack into its frames, by the tables that programs carry for exceptions. */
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

/* Innermost first; the last says so if the stack goes on. Returns how many there are. */
size_t unwind(const struct stack_sample *sample, place_finder *find, void *context,
	      uint64_t frames[DEEPEST_STACK]);

#endif
