/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A segment is a stretch of an input whose packets belong to one trace, and in which no packet is
 * older than the horizon of one before it. A file from a recorder is one segment. Files that were
 * concatenated out of order make several, which the merge then reads as if they were separate
 * files.
 */
#ifndef LKET_SEGMENT_H
#define LKET_SEGMENT_H

#include "reader/input.h"

/* No trace has a later time, so sums of times cannot overflow. */
#define LATEST_TIME (UINT64_MAX / 4)

struct segment {
	struct input *input;   /* NULL for a pipe */
	uint64_t offset, stop; /* of the bytes that are still to be read */
	struct source *source; /* NULL while it is closed */

	struct lket_packet first; /* the header of its first packet */
	bool begins_file;     /* that packet is the first of a file as `lket record` writes it */
	uint64_t recording;   /* what it is a flight dump of, or else its trace's id */
	bool may_be_old_dump; /* format 2.0 does not mark its flight dumps */
	uint64_t end;	      /* it lasts at least until then */
	uint64_t horizon;     /* none of its unread records is earlier */
};

typedef VECTOR(struct segment *) segment_list;

/* Describes the segment that begins with the source's current packet. */
void segment_describe(struct segment *segment, const struct source *source);

/* Moves the horizon past a packet. */
static inline void segment_pass(struct segment *segment, const struct lket_packet *header)
{
	segment->horizon =
		MAX(segment->horizon, MIN(MIN(header->horizon, header->begin), LATEST_TIME));
}

/* Reads the rest of a file that has been peeked at, and adds its segments. */
bool segments_find(struct source *source, struct input *input, segment_list *segments,
		   struct error *error);

/* Whether `later` is a flight dump of format 2.0 that begins with packets of `earlier`. */
bool segment_is_continued_by(const struct segment *earlier, const struct segment *later,
			     struct error *error);

#endif
