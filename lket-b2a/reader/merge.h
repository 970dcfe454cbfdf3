/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Merges the streams of one trace into time order.
 *
 * Every packet promises that nothing later in its segment is older than its horizon. So records
 * older than the lowest horizon of all segments are safe to hand out, however idle a CPU is, and
 * the segment with that horizon is the one to read next. Packets that wait beyond a memory budget
 * are parked: read again from their file, or from a temporary one if they came through a pipe.
 *
 * A stream's sequence numbers tell a packet that is repeated, which is dropped, from one that is
 * missing, and from one that comes after its turn has passed.
 */
#ifndef LKET_MERGE_H
#define LKET_MERGE_H

#include "reader/inputs.h"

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
	uint8_t minor;
	uint64_t packets, bytes, streams;
	uint64_t dropped; /* by the packets' own count */
	uint64_t damaged_bytes, damaged_places;
	uint64_t late_records;			 /* older than a horizon that had been passed */
	uint64_t late_packets, left_out_packets; /* the former still gave their records */
	uint64_t unfinished_inputs; /* gone before their turn, or not unpacked to the end */
	bool ended;
};

struct merge;

/* Reads the trace that inputs_next_trace() has just outlined. */
struct merge *merge_create(struct inputs *inputs, const struct outline *outline,
			   struct error *error);
void merge_destroy(struct merge *merge);

/* Returns whether it wants to see more. The record has no spare bytes after it. */
typedef bool record_viewer(void *context, const struct lket_record *record);

/*
 * If the inputs lack the beginning of their trace, as SystemTap's rotated files do, shows their
 * records ahead of time so that a later copy of the descriptions can be found.
 */
void merge_find_beginning(struct merge *merge, record_viewer *preview, void *context);

/* Returns false at the end, or with the error set that merge_create() was given. */
bool merge_next(struct merge *merge, struct merged *merged);
const struct merge_totals *merge_totals(const struct merge *merge);

#endif
