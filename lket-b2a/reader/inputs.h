/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All the inputs of a conversion, sorted into traces.
 *
 * One file may hold several traces, and one trace may be spread over many files, given in any
 * order. So every file is first scanned for its segments (see segment.h), which are grouped by
 * trace id. The merge then takes one trace at a time. A segment is open only while the merge is
 * within its time. If too many are open at once, the one needed last is closed, and reopened later.
 *
 * A pipe can be read only once, so it counts as a segment of whichever trace its next packet has.
 */
#ifndef LKET_INPUTS_H
#define LKET_INPUTS_H

#include "reader/segment.h"

struct inputs;

/* What is known of a trace before it is read. */
struct outline {
	uint64_t trace;
	uint64_t recording; /* flight dumps are traces of their own, and have this in common */
	bool may_be_old_dump;
	bool has_pipe;
	const struct segment *earliest;	 /* by time */
	const struct segment *beginning; /* NULL unless it begins where a file does */
	uint64_t end;			 /* the trace lasts at least until then */
};

struct inputs *inputs_create(void);
void inputs_destroy(struct inputs *inputs);

/* Takes over a source that has been peeked at. A file with a path is closed until its turn. */
bool inputs_add(struct inputs *inputs, struct source *source, bool has_path, struct error *error);

/* Call it after the last inputs_add(). Decides the order in which the traces are converted. */
bool inputs_arrange(struct inputs *inputs, struct error *error);

/* `on_idle` is called before a read from a pipe that would block. */
void inputs_watch_pipes(struct inputs *inputs, void (*on_idle)(void *context), void *context);

/* Moves on to the next trace. Returns NULL after the last, or with `*error` set. */
const struct outline *inputs_next_trace(struct inputs *inputs, struct error *error);

/* The segment of this trace that has the lowest horizon, or NULL if all have been read. */
struct segment *inputs_lowest(struct inputs *inputs);

/* Opens the segment and peeks at its source. Returns NULL with `*error` set if it cannot. */
struct source *inputs_peek(struct inputs *inputs, struct segment *segment, struct error *error);

/* Closes a segment that has no more packets of this trace. */
void inputs_finish(struct inputs *inputs, struct segment *segment);

/* Which packets have been converted, so that a repeat can be told from one that comes too late. */
void inputs_note_converted(struct inputs *inputs, uint32_t cpu, uint64_t sequence);
bool inputs_was_converted(const struct inputs *inputs, const struct lket_packet *header);

/* The warnings that have not been passed on yet. */
string_list *inputs_warnings(struct inputs *inputs);

/* How many traces the files have. */
size_t inputs_count_traces(const struct inputs *inputs);

bool inputs_have_pipe(const struct inputs *inputs);

/* Whether damage was reported that belongs to no trace. */
bool inputs_have_stray_damage(const struct inputs *inputs);

/* How much of the files has been read, from 0 to 1. */
double inputs_fraction_read(const struct inputs *inputs);

#endif
