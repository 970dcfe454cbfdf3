/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the frames of a user stack into the names of functions. */
#ifndef LKET_CODE_H
#define LKET_CODE_H

#include "common/map.h"
#include "reader/text.h"

#define MAX_BINARIES 16384

/* One function that is under way at some place. */
struct source_frame {
	char *function;
	char *line;	  /* FILE:NUMBER, or NULL without debug information */
	bool is_plumbing; /* it is in the C library or its like, or only ends the stack */
};

typedef VECTOR(struct source_frame *) frame_list;

struct code {
	uint64_t unnamed_binaries;  /* names beyond that limit */
	const string_list *folders; /* of --symbols; may be NULL */
	struct map binaries;	    /* by the trace's number */
	struct map frames, stacks;  /* what has been worked out already */
	struct map sources;	    /* the same, but kept to the end */
	size_t bytes_remembered, open_binaries, unanswered_binaries;
	uint64_t stacks_cut;
};

void code_name_binary(struct code *code, uint32_t number, struct value build_id, struct value path);

/* Innermost first, with ; between. It holds until code_forget_some(). */
struct value code_spell_stack(struct code *code, struct value frames);

/* The functions at one frame of an unwound stack: those that are inlined there come first. */
const frame_list *code_source_at(struct code *code, uint64_t place);

/* Keeps memory bounded. To be called between events. */
void code_forget_some(struct code *code);
void code_warn(const struct code *code, string_list *warnings);
void code_free(struct code *code);

#endif
