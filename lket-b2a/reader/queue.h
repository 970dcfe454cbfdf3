/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets that wait for their turn in the merge, in memory or parked in a file. */
#ifndef LKET_QUEUE_H
#define LKET_QUEUE_H

#include "reader/segment.h"

struct packet {
	struct packet *next;
	uint64_t sequence, begin;
	char *payload;		   /* NULL while parked */
	const struct input *input; /* where it is parked, unless that is the spill file */
	uint64_t offset;
	uint32_t size;
	bool is_placeholder, is_spilled;
	bool is_cut; /* its file ended inside it */
};

/* What all queues share. A zeroed store is empty. */
struct packet_store {
	size_t bytes_in_memory, packets, spilled_packets;
	bool has_spill_file;
	int spill_fd;
	uint64_t spill_size;
};

/* In order of sequence number. */
struct packet_queue {
	struct packet *head, *tail;
};

/* Copies or parks the segment's current packet. */
struct packet *packet_keep(struct packet_store *store, const struct segment *segment,
			   struct error *error);

/* A packet with no records, which only marks a place in the sequence. */
struct packet *packet_placeholder(struct packet_store *store, uint64_t sequence, uint64_t begin);

bool packet_load(struct packet_store *store, struct packet *packet, struct error *error);
void packet_release(struct packet_store *store, struct packet *packet);
void packet_store_free(struct packet_store *store);

/* Whether the queue has that packet already. A shorter copy, from a cut file, does not count. */
bool packet_queue_has(struct packet_queue *queue, const struct lket_packet *header);

/* Returns the packet whose place it took, or NULL. */
struct packet *packet_queue_insert(struct packet_queue *queue, struct packet *packet);
struct packet *packet_queue_pop(struct packet_queue *queue);

#endif
