/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest packets, in fixed memory. */
#ifndef LKET_FLIGHT_H
#define LKET_FLIGHT_H

#include "record/backlog.h"
#include "record/bundle.h"

struct flight {
	uint64_t room, used;
	struct kept_packet *oldest, *newest;
	struct kept_packet *replaying; /* it and those after it stay */
	struct block *filling, *spare;
	struct backlog before; /* of the packets that are gone */

	bool compresses;
	struct bundle bundle;
	uint64_t bundle_horizon, latest_horizon;
	bool bundle_ends_slice; /* it has nothing but the rest of one that did not fit */
};

/* Packets with one horizon make up a slice of time, and leave together. */
void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost);

/* When what it holds begins, or `otherwise` if it is empty. This comes before a replay. */
uint64_t flight_start(struct flight *flight, uint64_t otherwise);

/*
 * Adds all that it holds to another trace, which has its descriptions already. That may take
 * seconds, so it calls `meanwhile` every now and then, which may keep more packets.
 */
void flight_replay(struct flight *flight, struct sink *sink, void (*meanwhile)(void *context),
		   void *context);
void flight_free(struct flight *flight);

#endif
