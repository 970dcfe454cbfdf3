/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Merges the streams of one trace into time order.
 *
 * Every packet promises that nothing later in its input is older than its horizon. So records
 * older than the lowest horizon of all inputs are safe to hand out, however idle a CPU is, and the
 * input with that horizon is the one to read next. Packets that wait beyond a memory budget are
 * parked: read again from their file, or from a temporary one if they came through a pipe.
 */
#ifndef LKET_MERGE_H
#define LKET_MERGE_H

#include "reader/source.h"

/* Packets that a stream should have had. */
struct gap {
	bool is_cut;	  /* the trace has no end, so any stream may lack its last packets */
	uint64_t packets; /* 0 if unknown */
	uint64_t since, until;
};

struct merged {
	uint64_t time;
	uint32_t cpu;
	const struct lket_record *record; /* valid until the next call; NULL for a gap */
	struct gap gap;
};

struct merge_totals {
	uint64_t trace;
	uint64_t begin;	       /* of the earliest packet */
	uint64_t first_packet; /* of the recorder's own stream, if this begins with a later part */
	uint8_t minor;
	uint64_t packets, bytes, streams;
	uint64_t dropped; /* by the packets' own count */
	uint64_t damaged_bytes, damaged_places;
	uint64_t late_records; /* older than a horizon that had been passed */
	bool ended;
};

struct merge;

/* Reads those of the sources whose next packet belongs to `trace`, as long as that holds. */
struct merge *merge_create(struct source *const sources[], size_t count, uint64_t trace);
void merge_destroy(struct merge *merge);

/* Returns whether it wants to see more. The record has no spare bytes after it. */
typedef bool record_viewer(void *context, const struct lket_record *record);

/*
 * If the inputs lack the beginning of their trace, as SystemTap's rotated files do, shows their
 * records ahead of time so that a later copy of the descriptions can be found.
 */
void merge_find_beginning(struct merge *merge, record_viewer *preview, void *context);

/* Returns false at the end, or with merge_error() set. */
bool merge_next(struct merge *merge, struct merged *merged);
const char *merge_error(const struct merge *merge);
const struct merge_totals *merge_totals(const struct merge *merge);

#endif
