/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The trace being written: its streams, and the records that the recorder itself makes. */
#ifndef LKET_SINK_H
#define LKET_SINK_H

#include "format/generated/events.h"
#include "record/trace_file.h"

#define PACKET_PAYLOAD (60 << 10)
#define PACKETS_IN_BATCH 16

struct stream {
	uint32_t cpu;
	uint64_t packets, dropped;
	uint64_t dropped_before; /* as of its last packet */
	uint64_t floor;		 /* nothing that is still to be written is older */
};

/* A callback that sees each packet before it is written. `lost` is the sum of its loss records. */
struct packet_tap {
	void (*see)(void *context, const struct lket_packet *header, const void *payload,
		    uint64_t lost);
	void *context;
	bool keeps; /* the packet is not written */
};

struct sink {
	struct trace_file file;
	struct packet_tap tap;
	struct error error; /* once set, nothing more is written */
	uint64_t trace, horizon;
	uint64_t events, lost, bytes;

	struct lket_packet headers[PACKETS_IN_BATCH];
	struct iovec pieces[2 * PACKETS_IN_BATCH];
	size_t batched;

	uint32_t cpus;
	struct stream *streams;
	struct stream own;
	uint64_t own_latest;
	struct lket_record *last;
	size_t own_used;
	char own_payload[PACKET_PAYLOAD + 8 * LKET_MAX_PATH];
};

struct sink *sink_create(uint32_t cpus);
void sink_begin(struct sink *sink, uint64_t started);
void sink_destroy(struct sink *sink);

/* `payload` has to stay as it is until sink_flush(). Returns whether the batch is now full. */
bool sink_add_packet(struct sink *sink, struct stream *stream, const void *payload, size_t size);
void sink_flush(struct sink *sink);

/*
 * Starts a zeroed record in the recorder's own stream. Its time is raised, if need be, to that of
 * the record before.
 */
void *sink_record(struct sink *sink, uint16_t id, size_t size, uint64_t time);
void sink_put_string(struct sink *sink, const char *text);
void sink_put_text(struct sink *sink, const char *text);

/* Writes those records, as one packet even if there are none. */
void sink_send_own(struct sink *sink);

/* The records that begin each rotated file but the first, and those that end any file. */
void sink_write_starts(struct sink *sink);
void sink_write_ending(struct sink *sink, uint64_t time);

/* `event` is 0 if events of any type may be among those lost. */
void fill_loss(struct lket_loss *loss, uint8_t reason, uint64_t count, uint64_t since,
	       uint64_t until, uint16_t event);

#endif
