/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest packets, in fixed memory. */
#ifndef LKET_FLIGHT_H
#define LKET_FLIGHT_H

#include "record/backlog.h"

struct flight {
	uint64_t room, used;
	struct kept_packet *oldest, *newest;
	struct block *filling, *spare;
	struct backlog before; /* of the packets that are gone */
};

/* Packets with one horizon make up a slice of time, and leave together. */
void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost);

/* When what it holds begins, or `otherwise` if it is empty. */
uint64_t flight_start(const struct flight *flight, uint64_t otherwise);

/* Adds all that it holds to another trace, which has its descriptions already. */
void flight_replay(struct flight *flight, struct sink *sink);
void flight_free(struct flight *flight);

#endif
