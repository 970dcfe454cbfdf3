/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Packets that are compressed together, for the flight recorder's memory.
 *
 * A busy machine's switches, wake-ups and transfers repeat except for their times and their counts
 * of bytes. So a bundle keeps each different record once, and every record becomes a token of a few
 * bytes: which one it is, and how long after the record before it. That takes a fraction of the
 * time that a general compressor needs, and zstd gets only the different records.
 *
 * A kept record has the time of its latest repetition. So when a bundle is dropped, its kept
 * records are enough to tell what each thread did last, and the tokens are read only for a dump.
 */
#ifndef LKET_BUNDLE_H
#define LKET_BUNDLE_H

#include "common/buffer.h"
#include "record/sink.h"

#define BUNDLE_HASH_BITS 13

/* A zeroed one is empty. */
struct bundle {
	struct buffer records, tokens;
	uint32_t repeatable; /* how many of the records can be repeated */
	uint64_t begin;	     /* no record is earlier */
	struct repeatable {
		uint32_t offset, number; /* from 1 */
	} by_hash[1 << BUNDLE_HASH_BITS];

	struct buffer packed, unpacked, payload;
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *decompressor;
};

/* Before zstd has its turn. */
static inline size_t bundle_size(const struct bundle *bundle)
{
	return bundle->records.size + bundle->tokens.size;
}

void bundle_add(struct bundle *bundle, const struct lket_packet *header, const void *payload,
		uint64_t lost);

/* Empties it. The result is valid until the next call. */
const struct buffer *bundle_pack(struct bundle *bundle);

/* Shows each packet of such a result to the tap. A payload is valid only during that call. */
void bundle_unpack(struct bundle *bundle, const void *packed, struct packet_tap tap);

/* Shows one packet with that horizon, which has the latest of each record, in no order of time. */
void bundle_show_latest(struct bundle *bundle, const void *packed, uint64_t horizon,
			struct packet_tap tap);
void bundle_free(struct bundle *bundle);

#endif
