/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows each bio from its submitter to its end. A bio that is split, or passed down by a stacked
 * device, has children, and ends after the last of them. Bios are paired by id, never by sector,
 * except that the kernel gives only the sector of the bio that a remapped one came from.
 */
#ifndef LKET_MODEL_BIOS_H
#define LKET_MODEL_BIOS_H

#include "model/asyncs.h"
#include "model/transfer.h"

/* How the request that carries a bio has been served. A time is 0 until it has come. */
struct service {
	uint64_t first_issue, last_issue, end;
	uint64_t flush_issued, flush_ended; /* of a cache flush before it */
	bool timed_out;			    /* its last attempt */
	struct text *trouble;		    /* why an attempt failed, or NULL */
};

/* How a bio fared among the others inside its device. neighbours.c fills it in. */
struct crowding {
	uint64_t loads; /* of the device's users when it was issued */
	uint8_t user;	/* from 1, while it counts in that one's load */
	uint16_t weight;
	uint64_t ns; /* that a neighbour is estimated to have added, or 0 */
	/* That one. In a layer, else whoever had most in it. Otherwise not `known`. */
	struct identity neighbour;
	bool slowed_layer; /* in place of `ns`, where a layer passed the bio on */
};

struct bio {
	struct transfer transfer;
	uint32_t holders; /* it is freed with the last */
	uint64_t id, file;
	uint8_t flags;		 /* enum lket_io */
	bool is_async_data;	 /* of its asynchronous I/O, and not the metadata that that needs */
	struct identity culprit; /* its submitter, or for write-back who dirtied the file */
	uint64_t async_id, async_serial; /* of the asynchronous I/O that it is part of */

	uint64_t queued, placed; /* when it reached the device, and when it got a request */
	bool throttled;		 /* by its cgroup's limit, before it was queued */
	bool throttled_again;	 /* the same after a split, before it was placed */
	uint32_t submitted_by;	 /* the tid that last pushed it on */
	struct service service;
	bool is_older_than_trace; /* only the completion of its request was seen */

	struct crowding crowding;

	/* The kernel's own I/O that its start, and its end, came after; see precedents.h. */
	struct bio *started_after, *ended_after;
	bool is_auxiliary;		 /* it is such I/O */
	uint32_t precedents;		 /* how long that line is */
	uint32_t passed_by, finished_by; /* the tids that passed it down and ended it, or 0 */

	/* For whoever explains it. */
	void *explanation;
	void (*free_explanation)(void *explanation);

	struct bio *parent;    /* until it ends */
	bool is_piece;	       /* of its parent, as opposed to below it */
	uint32_t unended;      /* itself and its pieces */
	struct bio *ends_with; /* the child that ended last, if that decided */
	uint32_t depth;	       /* how many ancestors it has */

	bool is_layer; /* it is on a device that makes no requests */
	bool has_children;
	uint64_t split_off;	   /* the id of its latest piece, until that is passed down */
	uint64_t next_sector;	   /* the first that has not been passed down */
	struct bio *older, *newer; /* among those in flight on that device */
};

#define DEEPEST_BIO 32

/* A layer's bio that has ended. */
struct layer {
	struct transfer transfer;
	struct identity owner; /* the bio's culprit */
	uint32_t lower_device; /* 0 if it passed nothing down */
};

struct bio_change {
	struct bio *bio;
	const struct event *event;
};

struct bios {
	/* `submitted` and `ended` are only for bios that have no parent. */
	HOOK(const struct bio_change) submitted, queued, placed, ended;
	HOOK(const struct bio_change) any_ended, layer_ended;

	struct feed *feed;
	const struct losses *losses;
	const struct calls *calls;
	struct asyncs *asyncs;
	size_t room;
	struct map in_flight; /* by id, until a request takes them */
	struct map layers;    /* the same again, by device */
};

struct bios *bios_create(struct feed *feed, const struct losses *losses, const struct calls *calls,
			 struct asyncs *asyncs);
void bios_finish(struct bios *bios);
void bios_destroy(struct bios *bios);

static inline struct bio *bio_hold(struct bio *bio)
{
	bio->holders++;
	return bio;
}

void bio_release(struct bio *bio);

/* Either may be NULL. */
static inline void bio_replace(struct bio **place, struct bio *bio)
{
	struct bio *old = *place;

	*place = bio ? bio_hold(bio) : NULL;
	bio_release(old);
}

/* Takes the bio out of those in flight, for a request. NULL if it was not seen. */
struct bio *bios_take(struct bios *bios, uint64_t id);
const struct bio *bios_find(const struct bios *bios, uint64_t id);

/* For a request whose bios the trace does not show. */
struct bio *bio_stand_in(const struct transfer *request);

/* Its own part is over. The whole is when its pieces are too. */
void bio_end(struct bios *bios, struct bio *bio, const struct event *event, int error);

/* Of the task's latest bio; all 0 if it has had none. */
struct latest_bio {
	uint64_t queued, file;
	uint32_t disk;
};

const struct latest_bio *bios_latest(const struct bios *bios, struct task *task);

#endif
