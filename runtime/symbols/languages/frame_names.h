/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The frames that no file can name later, because their names were only in a process's memory or
 * in its perf map. Each gets a number, which stands for it in stacks.
 */
#ifndef LKET_FRAME_NAMES_H
#define LKET_FRAME_NAMES_H

#include "symbols/source_lines.h"

#define LONGEST_FUNCTION_NAME 256
#define LONGEST_FILE_NAME 512

/* A zeroed one is empty. */
struct frame_names {
	VECTOR(struct source_place) all; /* a function of NULL is still to be named */
	uint32_t forgotten;
	struct map by_key;
	VECTOR(uint64_t) completed; /* those that were named late; for the caller to empty */
};

/* Finds or adds the frame, and returns it as a stack has it. */
uint64_t frame_named(struct frame_names *names, struct source_place place);

/* For a frame whose name will only be known later. */
uint64_t frame_reserve(struct frame_names *names);
void frame_complete(struct frame_names *names, uint64_t frame, struct source_place place);

/* NULL unless it is one of these, and has its name. */
const struct source_place *frame_name_of(const struct frame_names *names, uint64_t frame);

/* Leaves it empty. The numbers are not used again. */
void frame_names_forget(struct frame_names *names);

#endif
