/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/flight.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define BLOCK_SIZE (8 * PACKET_PAYLOAD)

/* Packets fill blocks that are used again. Allocated one by one, they would fragment the heap. */
struct block {
	struct block *next_spare;
	size_t filled, packets;
	char bytes[BLOCK_SIZE];
};

struct kept_packet {
	struct kept_packet *newer;
	struct block *block;
	size_t charged; /* its bytes, and those that it left unused in the block before */
	uint64_t lost;	/* by the loss records in it */
	struct lket_packet header;
	char payload[];
};

static struct kept_packet *allocate(struct flight *flight, size_t size)
{
	struct block *block = flight->filling;
	size_t left = block ? BLOCK_SIZE - block->filled : 0, skipped = 0;

	if (!block || size > left) {
		skipped = left;
		block = flight->filling = flight->spare ? flight->spare : NEW(struct block);
		flight->spare = block->next_spare;
	}
	struct kept_packet *packet = (void *)(block->bytes + block->filled);

	*packet = (struct kept_packet){ .block = block, .charged = skipped + size };
	block->filled += size;
	block->packets++;
	flight->used += packet->charged;
	return packet;
}

static void release(struct flight *flight, struct kept_packet *packet)
{
	struct block *block = packet->block;

	flight->used -= packet->charged;
	if (--block->packets)
		return;
	if (block == flight->filling)
		flight->filling = NULL;
	block->filled = 0;
	block->next_spare = flight->spare;
	flight->spare = block;
}

static void drop_oldest(struct flight *flight)
{
	struct kept_packet *packet = flight->oldest;

	backlog_absorb(&flight->before, &packet->header, packet->payload);
	flight->oldest = packet->newer;
	release(flight, packet);
}

void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost)
{
	size_t size = sizeof(struct kept_packet) + (header->payload_size + 7ul) / 8 * 8;

	if (!header->payload_size)
		return;
	while (flight->oldest && flight->used + size > flight->room &&
	       flight->oldest->header.horizon != header->horizon)
		for (uint64_t slice = flight->oldest->header.horizon;
		     flight->oldest && flight->oldest->header.horizon == slice;)
			drop_oldest(flight);
	struct kept_packet *packet = allocate(flight, size);

	packet->lost = lost;
	packet->header = *header;
	memcpy(packet->payload, payload, header->payload_size);
	*(flight->oldest ? &flight->newest->newer : &flight->oldest) = packet;
	flight->newest = packet;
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
	for (struct block *block; (block = flight->spare); free(block))
		flight->spare = block->next_spare;
	backlog_free(&flight->before);
}
