/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds the samples that the programs take for --stacks, and names each stack in the trace. */
#ifndef LKET_CALL_STACKS_H
#define LKET_CALL_STACKS_H

#include "common/buffer.h"
#include "record/sink.h"
#include "record/traced_files.h"
#include "symbols/languages/frame_names.h"

struct call_stacks {
	struct programs *programs;

	/* Hands traced_files_load() the records of binaries that are still in the rings. */
	void (*look_ahead)(void *context);
	void *context;

	struct traced_files files;
	struct binary *vdso;
	struct map layouts, targets;
	uint64_t tidied_at;

	/* What the trace has been told, and what it is still to be told. */
	uint64_t named[SMALL_SLOTS], named_frames[SMALL_SLOTS];
	struct buffer new_names;
	VECTOR(uint64_t) new_frames;
	struct frame_names frame_names;
	uint64_t missed;
};

/* Both put the id of its stack into the note, in place of the sample's number. */
void call_stacks_resolve(struct call_stacks *stacks, struct lket_thread_stack *note, uint64_t time);
void call_stacks_resolve_sample(struct call_stacks *stacks, struct lket_sample *note,
				uint64_t time);

/* Writes the stacks and frames that are new since the last time. Returns whether there were any. */
bool call_stacks_write(struct call_stacks *stacks, struct sink *sink);

/* Names what it can of the frames that still have no name. */
void call_stacks_finish(struct call_stacks *stacks);

/* Keeps memory bounded. For when the rings have been emptied. */
void call_stacks_tidy(struct call_stacks *stacks, uint64_t now);
void call_stacks_free(struct call_stacks *stacks);

#endif
