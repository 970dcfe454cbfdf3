/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hands out the merge's records, and for a long trace reads ahead in a second thread.
 *
 * At first the caller's thread runs the merge itself. After enough records, and if there is another
 * CPU, a worker takes it over: it reads, checks and merges packets into a ring of batches, which
 * the caller consumes. The worker also decodes each record whose type the caller has frozen, and
 * while it is ahead it does some of the output's formatting too (see struct preparer). Records and
 * warnings come in the same order either way.
 *
 * A pipe is never read ahead, so that a live trace shows at once.
 */
#ifndef LKET_LOOKAHEAD_H
#define LKET_LOOKAHEAD_H

#include "format/schema.h"
#include "reader/merge.h"

/* Valid until the next is taken. */
struct upcoming {
	uint64_t time;
	const struct lket_record *record; /* NULL for a gap */
	const struct gap *gap;
	const struct value *values; /* NULL unless the record is decoded, and with no flaw */
	const char *prepared;	    /* by the preparer, or NULL */
	uint32_t cpu;
};

#define LARGEST_PREPARATION (16 << 10)

/*
 * Does some of an output's work on a decoded record, while the second thread has time to spare. It
 * may use only what does not change as the trace is read. Returns the end of what it wrote, or
 * NULL.
 */
struct preparer {
	char *(*run)(void *context, const struct event_type *type, const struct upcoming *upcoming,
		     char *to);
	void *context;
};

struct lookahead;

/* From now on, warnings are added to `warnings`, and an error of the merge goes to `error`. */
struct lookahead *lookahead_create(struct inputs *inputs, const struct outline *outline,
				   string_list *warnings, struct error *error);
void lookahead_destroy(struct lookahead *lookahead);

/* The merge may be used only before the first record is taken, or after lookahead_stop(). */
struct merge *lookahead_merge(const struct lookahead *lookahead);

/* Says that the type's fields will not change, so that its records can be decoded ahead. */
void lookahead_freeze_type(struct lookahead *lookahead, const struct event_type *type);

void lookahead_prepare_with(struct lookahead *lookahead, struct preparer preparer);

/* NULL at the end, or with the error set. */
const struct upcoming *lookahead_next(struct lookahead *lookahead);
void lookahead_stop(struct lookahead *lookahead);

/* How much of all the inputs has been read, from 0 to 1. */
double lookahead_fraction_read(const struct lookahead *lookahead);

#endif
