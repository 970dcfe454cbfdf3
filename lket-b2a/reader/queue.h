/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets that wait for their turn in the merge, in memory or parked in a file. */
#ifndef LKET_QUEUE_H
#define LKET_QUEUE_H

#include "reader/source.h"

struct packet {
	struct packet *next;
	uint64_t sequence, begin;
	char *payload; /* NULL while parked */
	uint64_t offset;
	uint32_t size;
	int fd;
	bool is_placeholder;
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

/* Copies or parks the source's current packet. */
struct packet *packet_keep(struct packet_store *store, const struct source *source,
			   struct error *error);

/* A packet with no records, which only marks a place in the sequence. */
struct packet *packet_placeholder(struct packet_store *store, uint64_t sequence, uint64_t begin);

bool packet_load(struct packet_store *store, struct packet *packet, struct error *error);
void packet_release(struct packet_store *store, struct packet *packet);
void packet_store_free(struct packet_store *store);

/* Returns false if the queue has that sequence number already. */
bool packet_queue_insert(struct packet_queue *queue, struct packet *packet);
struct packet *packet_queue_pop(struct packet_queue *queue);

#endif
