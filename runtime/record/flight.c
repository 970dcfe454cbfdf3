/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/flight.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define BLOCK_SIZE (8 * PACKET_PAYLOAD)

/* Before compression. With one more packet, it still fits a block. */
#define LARGEST_BUNDLE (BLOCK_SIZE / 2)

/* How many bytes of a dump may wait for the output thread. */
#define MOST_UNWRITTEN (1 << 20)

/* Packets fill blocks that are used again. Allocated one by one, they would fragment the heap. */
struct block {
	struct block *next_spare;
	size_t filled, packets;
	char bytes[BLOCK_SIZE];
};

/* If the flight compresses, the payload is a bundle, and the horizon that of its first packet. */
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
	struct packet_tap tap = backlog_tap(&flight->before);

	if (flight->compresses)
		bundle_show_latest(&flight->bundle, packet->payload, packet->header.horizon, tap);
	else
		tap.see(tap.context, &packet->header, packet->payload, packet->lost);
	flight->oldest = packet->newer;
	release(flight, packet);
}

static bool may_drop(const struct flight *flight, uint64_t newest_slice)
{
	return flight->oldest && flight->oldest->header.horizon != newest_slice &&
	       (!flight->replaying ||
		flight->oldest->header.horizon != flight->replaying->header.horizon);
}

static void append(struct flight *flight, const struct lket_packet *header, const void *payload,
		   uint64_t lost)
{
	size_t size = sizeof(struct kept_packet) + (header->payload_size + 7ul) / 8 * 8;

	while (flight->used + size > flight->capacity && may_drop(flight, header->horizon))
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

static void append_bundle(struct flight *flight)
{
	if (!bundle_size(&flight->bundle))
		return;
	const struct buffer *packed = bundle_pack(&flight->bundle);

	append(flight,
	       &(struct lket_packet){ .payload_size = (uint32_t)packed->size,
				      .horizon = flight->bundle_horizon },
	       packed->bytes, 0);
}

/*
 * A bundle that continues a slice takes the horizon of the bundle before it, so that both are
 * dropped together.
 */
static void add_to_bundle(struct flight *flight, const struct lket_packet *header,
			  const void *payload, uint64_t lost)
{
	bool begins_slice = header->horizon != flight->latest_horizon;
	size_t size = bundle_size(&flight->bundle);

	if (begins_slice ? flight->bundle_ends_slice ||
				   size >= MIN(flight->capacity / 8, LARGEST_BUNDLE / 2)
			 : size >= LARGEST_BUNDLE)
		append_bundle(flight);
	if (!bundle_size(&flight->bundle)) {
		flight->bundle_ends_slice = !begins_slice;
		flight->bundle_horizon = begins_slice ? header->horizon : flight->bundle_horizon;
	}
	flight->latest_horizon = header->horizon;
	bundle_add(&flight->bundle, header, payload, lost);
}

void flight_keep(struct flight *flight, const struct lket_packet *header, const void *payload,
		 uint64_t lost)
{
	if (header->payload_size)
		(flight->compresses ? add_to_bundle : append)(flight, header, payload, lost);
}

uint64_t flight_start(struct flight *flight, uint64_t otherwise)
{
	append_bundle(flight);
	return flight->oldest ? flight->oldest->header.horizon : otherwise;
}

static void write_packet(void *context, const struct lket_packet *header, const void *payload,
			 uint64_t lost)
{
	struct sink *sink = context;
	struct stream *stream =
		header->cpu == LKET_NO_CPU ? &sink->own : &sink->streams[header->cpu];

	sink->horizon = header->horizon;
	stream->floor = header->begin;
	stream->dropped += lost;
	sink_add_packet(sink, stream, payload, header->payload_size);
	sink_flush(sink);
	if (!trace_file_space_left(&sink->file))
		error_set(&sink->error, "it would leave too little room on the disk");
	if (sink->file.queue)
		queued_file_wait(sink->file.queue, MOST_UNWRITTEN, false, &sink->error);
}

void flight_replay(struct flight *flight, struct sink *sink, void (*meanwhile)(void *context),
		   void *context)
{
	const struct kept_packet *last = flight->newest;

	backlog_write(&flight->before, sink);
	sink_send_own(sink);
	for (flight->replaying = flight->oldest; flight->replaying;) {
		const struct kept_packet *packet = flight->replaying;

		if (flight->compresses)
			bundle_unpack(&flight->bundle, packet->payload,
				      (struct packet_tap){ write_packet, sink });
		else
			write_packet(sink, &packet->header, packet->payload, packet->lost);
		flight->replaying = flight->replaying == last ? NULL : flight->replaying->newer;
		/*
		 * Stop draining at 1.5 times the capacity. If the disk is slower than the events,
		 * losing some is better than growing without limit.
		 */
		if (flight->used < flight->capacity + flight->capacity / 2)
			meanwhile(context);
	}
}

void flight_free(struct flight *flight)
{
	for (struct kept_packet *packet; (packet = flight->oldest); release(flight, packet))
		flight->oldest = packet->newer;
	for (struct block *block; (block = flight->spare); free(block))
		flight->spare = block->next_spare;
	backlog_free(&flight->before);
	bundle_free(&flight->bundle);
}
