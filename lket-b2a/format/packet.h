/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises packets in bytes that may be anything. */
#ifndef LKET_PACKET_H
#define LKET_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/framing.h"

#define MAX_PACKET_HEADER 1024
#define MAX_FRAME_HEADER 12

enum packet_check {
	PACKET_WHOLE,
	PACKET_INCOMPLETE, /* it may be one, given more bytes */
	PACKET_INVALID,
};

/* Copies the header out, once there are enough bytes for it. */
enum packet_check packet_check(const char *bytes, size_t size, struct lket_packet *header);

static inline size_t packet_size(const struct lket_packet *header)
{
	return (size_t)header->header_size + header->payload_size;
}

/* How many of the `gap` bytes before a packet are a frame header of SystemTap's. */
size_t packet_frame_size(const char *packet, size_t gap, const struct lket_packet *header);

/* The record at `offset`, or NULL if no whole one is there. */
static inline const struct lket_record *packet_record(const char *payload, size_t size,
						      size_t offset)
{
	const struct lket_record *record = (const void *)(payload + offset);

	if (size - offset < sizeof(*record) || record->system_size < sizeof(*record) ||
	    record->total_size < record->system_size || record->total_size > size - offset)
		return NULL;
	return record;
}

#endif
