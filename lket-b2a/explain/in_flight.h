/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The I/Os that have not ended at some moment, sorted by who might be waiting for them. */
#ifndef LKET_EXPLAIN_IN_FLIGHT_H
#define LKET_EXPLAIN_IN_FLIGHT_H

#include "model/requests.h"

struct pending_io {
	const struct bio *top;	/* as it was submitted */
	const struct bio *leaf; /* the furthest that it has got: itself, a piece, or one below it */
	struct device_service service; /* of the leaf */
	const struct pending_io *next_of_thread;
};

/* It holds nothing, so it is valid only until the next event. A zeroed one is empty. */
struct in_flight {
	struct map by_top;
	struct map by_thread;	      /* lists, by the submitter's tid */
	struct map by_file, by_async; /* the oldest of each; the latter by its serial */
};

void in_flight_list(struct in_flight *in_flight, const struct requests *requests);
void in_flight_free(struct in_flight *in_flight);

#endif
