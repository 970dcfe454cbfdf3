/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds the samples that the programs take for --stacks, and names each stack in the trace. */
#ifndef LKET_CALL_STACKS_H
#define LKET_CALL_STACKS_H

#include "common/buffer.h"
#include "record/sink.h"
#include "record/traced_files.h"

struct call_stacks {
	struct programs *programs;

	/* Hands traced_files_load() the records of binaries that are still in the rings. */
	void (*look_ahead)(void *context);
	void *context;

	struct traced_files files;
	struct map layouts;
	uint64_t tidied_at;
	uint64_t named[SMALL_SLOTS];
	struct buffer new_names;
	uint64_t missed;
};

/* Puts the id of its stack into the note, in place of the sample's number. */
void call_stacks_resolve(struct call_stacks *stacks, struct lket_thread_stack *note);

/* Writes the stacks that have been resolved since the last time, and are new. */
void call_stacks_write(struct call_stacks *stacks, struct sink *sink);

/* Keeps memory bounded. For when the rings have been emptied. */
void call_stacks_tidy(struct call_stacks *stacks, uint64_t now);
void call_stacks_free(struct call_stacks *stacks);

#endif
