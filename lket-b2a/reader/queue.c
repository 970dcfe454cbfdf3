/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

#define MEMORY_BUDGET (16 << 20)
#define MAX_WAITING_PACKETS (4 << 20)

/* Lets integers of any width be read with one 8-byte load. */
#define PAYLOAD_SLACK 8

static void allocate_payload(struct packet_store *store, struct packet *packet)
{
	packet->payload = xrealloc(NULL, packet->size + PAYLOAD_SLACK);
	memset(packet->payload + packet->size, 0, PAYLOAD_SLACK);
	store->bytes_in_memory += packet->size;
}

static bool spill(struct packet_store *store, struct packet *packet, const char *payload,
		  struct error *error)
{
	if (!store->has_spill_file) {
		store->spill_fd = temporary_file(error);
		if (store->spill_fd < 0)
			return false;
		store->has_spill_file = true;
	}
	if (!store->spilled_packets)
		store->spill_size = 0;
	errno = ENOSPC; /* what a short write means */
	if (pwrite(store->spill_fd, payload, packet->size, (off_t)store->spill_size) !=
	    packet->size)
		return fail(error, "cannot write a temporary file in %s: %m", temporary_folder());
	packet->is_spilled = true;
	packet->offset = store->spill_size;
	store->spill_size += packet->size;
	store->spilled_packets++;
	return true;
}

struct packet *packet_placeholder(struct packet_store *store, uint64_t sequence, uint64_t begin)
{
	struct packet *packet = NEW(struct packet);

	packet->sequence = sequence;
	packet->begin = begin;
	packet->is_placeholder = true;
	store->packets++;
	return packet;
}

struct packet *packet_keep(struct packet_store *store, const struct segment *segment,
			   struct error *error)
{
	const struct source *source = segment->source;

	if (store->packets >= MAX_WAITING_PACKETS) {
		error_set(error, "%s: more than %d packets wait for a horizon that does not come",
			  source->name, MAX_WAITING_PACKETS);
		return NULL;
	}
	struct packet *packet =
		packet_placeholder(store, source->header.sequence, source->header.begin);

	packet->is_placeholder = false;
	packet->is_cut = source->salvaged;
	packet->size = source->header.payload_size;
	if (!packet->size)
		return packet;
	if (store->bytes_in_memory < MEMORY_BUDGET) {
		allocate_payload(store, packet);
		memcpy(packet->payload, source->payload, packet->size);
	} else if (segment->input && !segment->input->is_compressed) {
		packet->input = segment->input;
		packet->offset = source->payload_offset;
	} else if (!spill(store, packet, source->payload, error)) {
		packet_release(store, packet);
		return NULL;
	}
	return packet;
}

bool packet_load(struct packet_store *store, struct packet *packet, struct error *error)
{
	if (packet->payload || !packet->size)
		return true;
	allocate_payload(store, packet);
	if (packet->input)
		return input_read_at(packet->input, packet->payload, packet->size, packet->offset,
				     error);
	errno = ENODATA; /* what a short read means */
	if (pread(store->spill_fd, packet->payload, packet->size, (off_t)packet->offset) !=
	    packet->size)
		return fail(error, "cannot read a packet for the second time: %m");
	return true;
}

void packet_release(struct packet_store *store, struct packet *packet)
{
	if (packet->payload)
		store->bytes_in_memory -= packet->size;
	store->spilled_packets -= packet->is_spilled;
	store->packets--;
	free(packet->payload);
	free(packet);
}

void packet_store_free(struct packet_store *store)
{
	if (store->has_spill_file)
		close(store->spill_fd);
}

/* A placeholder comes before the packet that a later file may have in its place. */
static int compare(const struct packet *a, const struct packet *b)
{
	if (a->sequence != b->sequence)
		return a->sequence < b->sequence ? -1 : 1;
	return b->is_placeholder - a->is_placeholder;
}

/* The link to the first packet that is not before `packet`. */
static struct packet **place_of(struct packet_queue *queue, const struct packet *packet)
{
	struct packet **link = &queue->head;

	if (queue->head && compare(queue->tail, packet) < 0)
		link = &queue->tail->next;
	while (*link && compare(*link, packet) < 0)
		link = &(*link)->next;
	return link;
}

bool packet_queue_has(struct packet_queue *queue, const struct lket_packet *header)
{
	const struct packet wanted = { .sequence = header->sequence };
	const struct packet *found = *place_of(queue, &wanted);

	return found && !compare(found, &wanted) && found->size >= header->payload_size;
}

struct packet *packet_queue_insert(struct packet_queue *queue, struct packet *packet)
{
	struct packet **link = place_of(queue, packet);
	struct packet *replaced = *link && !compare(*link, packet) ? *link : NULL;

	packet->next = replaced ? replaced->next : *link;
	*link = packet;
	if (!packet->next)
		queue->tail = packet;
	return replaced;
}

struct packet *packet_queue_pop(struct packet_queue *queue)
{
	struct packet *packet = queue->head;

	if (packet)
		queue->head = packet->next;
	return packet;
}
