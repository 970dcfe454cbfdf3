/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows each bio from its submitter to its end. A bio that is split, or passed down by a stacked
 * device, has children, and ends after the last of them. Bios are paired by id, never by sector,
 * except that the kernel gives only the sector of the bio that a remapped one came from.
 */
#ifndef LKET_BIOS_H
#define LKET_BIOS_H

#include "analysis/disks.h"

/* What became of the request that carried a bio. */
struct carriage {
	uint64_t first_issue, last_issue, end;
	uint64_t flush_issued, flush_ended; /* of a cache flush before it */
	bool timed_out;			    /* its last attempt */
	struct text *trouble;		    /* why an attempt failed */
};

struct bio {
	struct transfer is;
	uint32_t holders;
	uint64_t id, file;
	uint8_t flags;
	struct identity culprit; /* for write-back, who dirtied the file */
	uint32_t submitted_by;	 /* the tid that last pushed it on */
	struct async *async;

	uint64_t queued, placed; /* at the device, and in a request */
	bool throttled, throttled_again;
	struct share held; /* between the two */
	uint64_t held_until;
	struct carriage carriage;

	struct bio *parent;
	bool is_piece;	       /* of its parent, as opposed to below it */
	uint32_t unended;      /* itself and its pieces */
	struct bio *ends_with; /* the child that ended last, if that decided */

	bool is_layer, has_children;
	uint32_t depth;
	uint64_t next_sector; /* the first that has not been passed down */
	struct bio *older, *newer;
};

extern const struct handler bio_handlers[];

static inline struct bio *bio_hold(struct bio *bio)
{
	bio->holders++;
	return bio;
}

void bio_release(struct bio *bio);

static inline void bio_replace(struct bio **place, struct bio *bio)
{
	struct bio *old = *place;

	*place = bio_hold(bio);
	bio_release(old);
}

/* Takes the bio out of those in flight, for a request. NULL if it was not seen. */
struct bio *bios_take(struct analysis *analysis, uint64_t id);
const struct bio *bios_find(const struct analysis *analysis, uint64_t id);

/* For a request whose bios the trace does not show. */
struct bio *bio_stand_in(const struct transfer *request);

/* Its own part is over. The whole is when its pieces are too. */
void bio_end(struct analysis *analysis, struct bio *bio, const struct event *event, int error);

void bios_finish(struct analysis *analysis);

/* The fields that events of bios, requests and commands begin their lists with. */
#define TRANSFER_FIELDS "device", "op", "flags", "sector", "bytes"
enum {
	IO_ID,
	IO_DEVICE,
	IO_OP,
	IO_FLAGS,
	IO_SECTOR,
	IO_BYTES,
	IO_MORE
};

struct transfer transfer_of(struct fields fields);

static inline void transfer_release(struct transfer *transfer)
{
	text_release(transfer->path);
	text_release(transfer->cgroup);
}

/* Makes `to` belong to whoever `from` belongs to. */
void transfer_inherit(struct transfer *to, const struct transfer *from);

#endif
