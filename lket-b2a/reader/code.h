/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Symbolizes user stacks.
 *
 * A trace has each frame as the number of a binary and an offset in its file, and names each binary
 * once, by path and build id. The file is opened when a frame first needs it. Its symbols give the
 * function, and its DWARF gives inlined functions and source lines. Results are cached.
 *
 * The stacks of probes were walked by frame pointer, in the kernel, which skips callers in code
 * that keeps none. code_format_stack() detects that from the call frame information and marks the
 * place. The stacks of slow operations were unwound by the recorder, and need only
 * code_source_at().
 */
#ifndef LKET_CODE_H
#define LKET_CODE_H

#include "common/map.h"
#include "format/generated/events.h"
#include "reader/text.h"

#define MAX_BINARIES 16384
#define MAX_NAMED_FRAMES (1 << 20)

/* One source-level frame. With inlining, one address gives several. */
struct source_frame {
	char *function;
	char *line;		  /* FILE:NUMBER, or NULL without debug information */
	enum lket_code_kind kind; /* a marker that ends the stack counts as the runtime's */
	bool is_managed;	  /* it is of a language runtime, and the trace has its name */
	bool is_in_runtime;	  /* it is native code in the binary of such a runtime */
};

typedef VECTOR(struct source_frame *) frame_list;

struct code {
	uint64_t unnamed_binaries;  /* names beyond that limit */
	const string_list *folders; /* of --symbols; may be NULL */
	struct map binaries;	    /* by the trace's number */
	struct map frames, stacks;  /* caches, emptied by code_trim_caches() */
	struct map sources;	    /* the cache of code_source_at(), never emptied */
	size_t bytes_remembered, open_binaries, timeouts;
	uint64_t stacks_cut;
	size_t named_frames;
	string_list remarks; /* what the recorder could not name, and why */
};

void code_name_binary(struct code *code, uint32_t number, struct value build_id, struct value path);

/* `values` are those of `lket.frame`. It may come after the first stack that has the frame. */
void code_name_frame(struct code *code, const struct value *values);

/* The function names, innermost first, separated by ";". Valid until code_trim_caches(). */
struct value code_format_stack(struct code *code, struct value frames);

/* The functions at one frame of an unwound stack: those that are inlined there come first. */
const frame_list *code_source_at(struct code *code, uint64_t place);

/* Keeps memory bounded. To be called between events. */
void code_trim_caches(struct code *code);
void code_warn(const struct code *code, string_list *warnings);
void code_free(struct code *code);

#endif
