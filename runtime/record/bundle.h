/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Packets that are compressed together, for the flight recorder's memory.
 *
 * A busy thread's records repeat except for their times. So each time is replaced by its difference
 * from the one before, and the two low bytes of that are moved to separate arrays. What is left of
 * the records then repeats exactly, and compresses well.
 */
#ifndef LKET_BUNDLE_H
#define LKET_BUNDLE_H

#include "common/buffer.h"
#include "record/sink.h"

/* A zeroed one is empty. */
struct bundle {
	struct buffer packets;
	struct buffer low_bytes[2];
	struct buffer packed, unpacked;
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *decompressor;
};

void bundle_add(struct bundle *bundle, const struct lket_packet *header, const void *payload,
		uint64_t lost);

/* Empties it. The result is valid until the next call. */
const struct buffer *bundle_pack(struct bundle *bundle);

/* Shows each packet of such a result to the tap. The payloads are valid until the next call. */
void bundle_unpack(struct bundle *bundle, const void *packed, struct packet_tap tap);
void bundle_free(struct bundle *bundle);

#endif
