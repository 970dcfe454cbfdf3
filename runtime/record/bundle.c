/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/bundle.h"

#include <stdlib.h>
#include <zstd.h>

#define PARTS 3
#define LOW_TIME 0xFFFF0000ull /* of a stamp */

/* The parts follow, each as a frame of zstd's. */
struct packed {
	uint32_t size, packets_size, records;
};

struct bundled_packet {
	uint64_t lost;
	struct lket_packet header;
} LKET_PACKED;

/* The buffers are sized for the worst case, so zstd can fail only for lack of memory. */
static size_t checked(size_t result)
{
	if (ZSTD_isError(result)) {
		say("cannot keep the flight memory: %s", ZSTD_getErrorName(result));
		exit(1);
	}
	return result;
}

void bundle_add(struct bundle *bundle, const struct lket_packet *header, const void *payload,
		uint64_t lost)
{
	size_t size = header->payload_size, most = size / sizeof(struct lket_record), count = 0;
	char *lowest = buffer_reserve(&bundle->low_bytes[0], most);
	char *low = buffer_reserve(&bundle->low_bytes[1], most);
	uint64_t before = header->begin << 16;

	buffer_add(&bundle->packets, &(struct bundled_packet){ lost, *header },
		   sizeof(struct bundled_packet));
	buffer_add(&bundle->packets, payload, size);
	for (char *end = bundle->packets.bytes + bundle->packets.size, *at = end - size; at < end;
	     count++) {
		struct lket_record *record = (void *)at;
		uint64_t distance = record->stamp - before;

		before = record->stamp & ~0xFFFFull;
		record->stamp = distance & ~LOW_TIME;
		lowest[count] = (char)(distance >> 16);
		low[count] = (char)(distance >> 24);
		at += record->total_size;
	}
	bundle->low_bytes[0].size = bundle->low_bytes[1].size += count;
}

const struct buffer *bundle_pack(struct bundle *bundle)
{
	struct buffer *parts[PARTS] = { &bundle->packets, &bundle->low_bytes[0],
					&bundle->low_bytes[1] };
	struct packed sizes = { 0, (uint32_t)parts[0]->size, (uint32_t)parts[1]->size };
	struct buffer *packed = &bundle->packed;

	if (!bundle->compressor && !(bundle->compressor = ZSTD_createCCtx()))
		checked((size_t)-1);
	packed->size = 0;
	buffer_add(packed, &sizes, sizeof(sizes));
	for (size_t i = 0; i < PARTS; i++) {
		size_t capacity = ZSTD_compressBound(parts[i]->size);
		char *end = buffer_reserve(packed, capacity);

		packed->size += checked(ZSTD_compressCCtx(bundle->compressor, end, capacity,
							  parts[i]->bytes, parts[i]->size, 1));
		parts[i]->size = 0;
	}
	sizes.size = (uint32_t)(packed->size - sizeof(sizes));
	memcpy(packed->bytes, &sizes, sizeof(sizes));
	return packed;
}

void bundle_unpack(struct bundle *bundle, const void *packed, struct packet_tap tap)
{
	const struct packed *sizes = packed;
	size_t size = sizes->packets_size + 2ul * sizes->records;
	char *at = buffer_reserve(&bundle->unpacked, size), *end = at + sizes->packets_size;
	const uint8_t *lowest = (uint8_t *)end, *low = lowest + sizes->records;

	if (!bundle->decompressor && !(bundle->decompressor = ZSTD_createDCtx()))
		checked((size_t)-1);
	checked(ZSTD_decompressDCtx(bundle->decompressor, at, size, sizes + 1, sizes->size));
	while (at < end) {
		struct bundled_packet *packet = (void *)at;
		struct lket_packet header = packet->header;
		char *payload = at += sizeof(*packet);
		uint64_t before = header.begin << 16;

		while (at < payload + header.payload_size) {
			struct lket_record *record = (void *)at;

			record->stamp +=
				before + ((uint64_t)*lowest++ << 16 | (uint64_t)*low++ << 24);
			before = record->stamp & ~0xFFFFull;
			at += record->total_size;
		}
		tap.see(tap.context, &header, payload, packet->lost);
	}
}

void bundle_free(struct bundle *bundle)
{
	buffer_free(&bundle->packets);
	buffer_free(&bundle->low_bytes[0]);
	buffer_free(&bundle->low_bytes[1]);
	buffer_free(&bundle->packed);
	buffer_free(&bundle->unpacked);
	ZSTD_freeCCtx(bundle->compressor);
	ZSTD_freeDCtx(bundle->decompressor);
}
