/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/flight.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

struct kept_packet {
	struct kept_packet *newer;
	uint64_t lost; /* by the loss records in it */
	struct lket_packet header;
	char payload[];
};

static void drop_oldest(struct flight *flight)
{
	struct kept_packet *packet = flight->oldest;

	backlog_absorb(&flight->before, &packet->header, packet->payload);
	flight->used -= sizeof(*packet) + packet->header.payload_size;
	flight->oldest = packet->newer;
	free(packet);
}

void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost)
{
	size_t size = sizeof(struct kept_packet) + header->payload_size;

	if (!header->payload_size)
		return;
	while (flight->oldest && flight->used + size > flight->room &&
	       flight->oldest->header.horizon != header->horizon)
		for (uint64_t slice = flight->oldest->header.horizon;
		     flight->oldest && flight->oldest->header.horizon == slice;)
			drop_oldest(flight);
	struct kept_packet *packet = xrealloc(NULL, size);

	*packet = (struct kept_packet){ .lost = lost, .header = *header };
	memcpy(packet->payload, payload, header->payload_size);
	*(flight->oldest ? &flight->newest->newer : &flight->oldest) = packet;
	flight->newest = packet;
	flight->used += size;
}

uint64_t flight_start(const struct flight *flight, uint64_t otherwise)
{
	return flight->oldest ? flight->oldest->header.horizon : otherwise;
}

void flight_replay(struct flight *flight, struct sink *sink)
{
	backlog_write(&flight->before, sink);
	sink_send_own(sink);
	for (const struct kept_packet *packet = flight->oldest; packet; packet = packet->newer) {
		struct stream *stream = packet->header.cpu == LKET_NO_CPU
						? &sink->own
						: &sink->streams[packet->header.cpu];

		sink->horizon = packet->header.horizon;
		stream->floor = packet->header.begin;
		stream->dropped += packet->lost;
		if (sink_add_packet(sink, stream, packet->payload, packet->header.payload_size))
			sink_flush(sink);
	}
}

void flight_free(struct flight *flight)
{
	while (flight->oldest)
		drop_oldest(flight);
	backlog_free(&flight->before);
}
