/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of one bio. bios.h follows them. */
#ifndef LKET_MODEL_BIO_H
#define LKET_MODEL_BIO_H

#include "model/transfer.h"

/* How the request that carries a bio has been served. A time is 0 until it has come. */
struct device_service {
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
	bool is_for_dirtier;	 /* it writes pages that another process has dirtied */
	struct identity culprit; /* that process; else its submitter, or whom that works for */
	uint64_t async_id, async_serial; /* of the asynchronous I/O that it is part of */

	uint64_t queued, placed; /* when it reached the device, and when it got a request */
	bool throttled;		 /* by its cgroup's limit, before it was queued */
	bool throttled_again;	 /* the same after a split, before it was placed */
	uint32_t submitted_by;	 /* the tid that last pushed it on */
	struct device_service service;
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

#endif
