/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The flight recorder: keeps the latest packets in a fixed amount of memory, until a dump.
 *
 * Packets form a queue. Those with the same horizon make up a slice of time, and the oldest slice
 * is dropped as a whole, so that what remains begins at one moment on all CPUs. Dropped packets
 * pass through a backlog, which keeps the names and open calls that a dump has to begin with. With
 * --light, packets are compressed in bundles. Recording goes on during a dump, and what has not
 * been replayed yet is not dropped, so the memory may exceed its capacity for that time.
 */
#ifndef LKET_FLIGHT_H
#define LKET_FLIGHT_H

#include "record/backlog.h"
#include "record/bundle.h"

struct flight {
	uint64_t capacity, used;
	struct kept_packet *oldest, *newest;
	struct kept_packet *replaying; /* it and newer ones must not be dropped */
	struct block *filling, *spare;
	struct backlog before; /* of the packets that are gone */

	bool compresses;
	struct bundle bundle;
	uint64_t bundle_horizon, latest_horizon;
	bool bundle_ends_slice; /* it holds only the rest of a slice that overflowed a bundle */
};

/* Adds a packet, and drops the oldest slices if the memory is full. */
void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost);

/* The time at which its packets begin, or `otherwise` if it has none. Call it before a replay. */
uint64_t flight_start(struct flight *flight, uint64_t otherwise);

/*
 * Adds all that it holds to another trace, which has its descriptions already. That may take
 * seconds, so it calls `meanwhile` every now and then, which may keep more packets.
 */
void flight_replay(struct flight *flight, struct sink *sink, void (*meanwhile)(void *context),
		   void *context);
void flight_free(struct flight *flight);

#endif
