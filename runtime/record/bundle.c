/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/bundle.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "common/memory.h"

/* The tokens follow, and then the records as a frame of zstd's. */
struct packed {
	uint64_t begin;
	uint32_t tokens_size, frame_size, records_size;
} LKET_PACKED;

/* Among the tokens, this goes before those of each packet. */
struct bundled_packet {
	uint64_t lost, begin, horizon;
	uint32_t cpu, payload_size;
} LKET_PACKED;

/* A token has one of these, or the number of the record that it repeats, and 16 bits of time. */
enum {
	NEXT_RECORD = 0,	  /* it has its own time */
	NEXT_REPEATABLE = 0xFFFE, /* and it gets the next number */
	MORE_TIME = 0xFFFF,	  /* the next higher bits of the time of the token that follows */
};

#define TOKEN(kind, time) ((uint32_t)(kind) | (uint32_t)(time) << 16)
#define MOST_TOKENS 4 /* of one record */

/* A short event of the socket group ends with two counts. A second token has their increases. */
#define SHORT_TRANSFER offsetof(struct lket_socket_read, origin)
#define COUNTS offsetof(struct lket_socket_read, received)
#define LARGE_INCREASES 0xFFFF0000FFFF0000ull

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE uint64_t word_at(const char *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

static bool has_counts(const struct lket_record *record)
{
	return LKET_ID_GROUP(record->stamp) == LKET_ID_GROUP(LKET_ID_SOCKET_READ);
}

/* The buffers are sized for the worst case, so zstd can fail only for lack of memory. */
static size_t checked(size_t result)
{
	if (ZSTD_isError(result)) {
		say("cannot keep the flight memory: %s", ZSTD_getErrorName(result));
		exit(1);
	}
	return result;
}

/* The state of bundle_add(), which is kept apart so that it stays in registers. */
struct encoder {
	uint32_t *token;
	char *records;
	uint64_t stamp; /* of the latest record that has a time in its token */
};

static void keep_record(struct bundle *bundle, const struct lket_record *record)
{
	memcpy(bundle->records.bytes + bundle->records.size, record, record->total_size);
	bundle->records.size += record->total_size;
}

ALWAYS_INLINE void put_timed(struct encoder *it, uint32_t kind, uint64_t stamp)
{
	uint64_t distance = (stamp | UINT16_MAX) - it->stamp;

	it->stamp += distance;
	if (__builtin_expect(distance > UINT32_MAX, 0)) {
		if (distance >> 48)
			*it->token++ = TOKEN(MORE_TIME, distance >> 48);
		*it->token++ = TOKEN(MORE_TIME, distance >> 32);
	}
	*it->token++ = (uint32_t)distance | kind;
}

/* `size` is a constant, so that the loops become a few loads. */
ALWAYS_INLINE void add_repeatable(struct bundle *bundle, struct encoder *it, const char *record,
				  size_t size, bool with_counts)
{
	size_t last = (with_counts ? COUNTS : size) - sizeof(uint64_t);
	uint64_t stamp = word_at(record, 8), hash = word_at(record, 0) + (uint16_t)stamp;

	/* A record of 20 bytes has less than a word after its header. */
	uint64_t tail = word_at(record, last) >> 8 * (last < 16 ? 16 - last : 0);

	hash = (hash + (last > 16 ? 5 * word_at(record, 16) : 0) + 3 * tail) *
	       0x9E3779B97F4A7C15ull;
	struct repeatable *slot = &bundle->by_hash[hash >> (64 - BUNDLE_HASH_BITS)];
	char *kept = it->records + slot->offset;
	uint64_t increases = 0;
	bool is_same = slot->number && word_at(kept, 0) == word_at(record, 0) &&
		       (uint16_t)word_at(kept, 8) == (uint16_t)stamp &&
		       word_at(kept, last) >> 8 * (last < 16 ? 16 - last : 0) == tail;

	for (size_t at = 16; at < last; at += sizeof(uint64_t))
		is_same = is_same && word_at(kept, at) == word_at(record, at);
	if (is_same && with_counts)
		increases = word_at(record, COUNTS) - word_at(kept, COUNTS);
	if (__builtin_expect(is_same && !(increases & LARGE_INCREASES), 1)) {
		put_timed(it, slot->number, stamp);
		if (with_counts)
			*it->token++ = (uint32_t)(increases | increases >> 16);
		/* A thread's packets come CPU by CPU, so an earlier record may come later. */
		if ((int64_t)(stamp - word_at(kept, 8)) > 0)
			memcpy(kept + 8, &stamp, sizeof(stamp));
		return;
	}
	if (bundle->repeatable + 1 < NEXT_REPEATABLE) {
		*slot = (struct repeatable){ (uint32_t)bundle->records.size, ++bundle->repeatable };
		put_timed(it, NEXT_REPEATABLE, stamp);
	} else {
		*it->token++ = NEXT_RECORD;
	}
	keep_record(bundle, (const void *)record);
}

#define FORM(id, size) ((uint32_t)(size) << 16 | (id))
#define REPEATABLE(ID, size)                                                                       \
	case FORM(LKET_ID_##ID, size):                                                             \
		add_repeatable(bundle, &it, at, size,                                              \
			       LKET_ID_GROUP(LKET_ID_##ID) == LKET_ID_GROUP(LKET_ID_SOCKET_READ)); \
		at += (size);                                                                      \
		break

void bundle_add(struct bundle *bundle, const struct lket_packet *header, const void *payload,
		uint64_t lost)
{
	size_t size = header->payload_size;

	bundle->begin = bundle->tokens.size ? MIN(bundle->begin, header->begin) : header->begin;
	buffer_add(&bundle->tokens,
		   &(struct bundled_packet){ lost, header->begin, header->horizon, header->cpu,
					     (uint32_t)size },
		   sizeof(struct bundled_packet));
	buffer_reserve(&bundle->records, size);
	struct encoder it = { (void *)buffer_reserve(&bundle->tokens,
						     size / sizeof(struct lket_record) *
							     MOST_TOKENS * sizeof(uint32_t)),
			      bundle->records.bytes, header->begin << 16 | UINT16_MAX };

	for (const char *at = payload, *end = at + size; at < end;) {
		const struct lket_record *record = (const void *)at;

		switch (FORM((uint16_t)record->stamp, record->total_size)) {
			REPEATABLE(TSKDISPATCH_CTXSWITCH,
				   sizeof(struct lket_tskdispatch_ctxswitch));
			REPEATABLE(TSKDISPATCH_WAKEUP,
				   offsetof(struct lket_tskdispatch_wakeup, present));
			REPEATABLE(TSKDISPATCH_WAKEUP, sizeof(struct lket_tskdispatch_wakeup));
			REPEATABLE(SYSCALL_BLOCKED, offsetof(struct lket_syscall_blocked, file2));
			REPEATABLE(FUTEX, sizeof(struct lket_futex));
			REPEATABLE(INTERRUPT_DELIVERY, sizeof(struct lket_interrupt_delivery));
			REPEATABLE(SOCKET_ARRIVE, SHORT_TRANSFER);
			REPEATABLE(SOCKET_READ, SHORT_TRANSFER);
			REPEATABLE(SOCKET_SEND, SHORT_TRANSFER);
		default:
			*it.token++ = NEXT_RECORD;
			keep_record(bundle, record);
			at += record->total_size;
		}
	}
	buffer_commit(&bundle->tokens, (char *)it.token);
}

const struct buffer *bundle_pack(struct bundle *bundle)
{
	struct packed sizes = { bundle->begin, (uint32_t)bundle->tokens.size, 0,
				(uint32_t)bundle->records.size };
	size_t capacity = ZSTD_compressBound(sizes.records_size);
	struct buffer *packed = &bundle->packed;

	if (!bundle->compressor && !(bundle->compressor = ZSTD_createCCtx()))
		checked((size_t)-1);
	packed->size = 0;
	buffer_add(packed, &sizes, sizeof(sizes));
	buffer_add(packed, bundle->tokens.bytes, sizes.tokens_size);
	sizes.frame_size = (uint32_t)checked(
		ZSTD_compressCCtx(bundle->compressor, buffer_reserve(packed, capacity), capacity,
				  bundle->records.bytes, sizes.records_size, 1));
	packed->size += sizes.frame_size;
	memcpy(packed->bytes, &sizes, sizeof(sizes));
	bundle->records.size = bundle->tokens.size = bundle->repeatable = 0;
	memset(bundle->by_hash, 0, sizeof(bundle->by_hash));
	return packed;
}

static const char *decompress_records(struct bundle *bundle, const struct packed *sizes)
{
	char *records = buffer_reserve(&bundle->unpacked, sizes->records_size);

	if (!bundle->decompressor && !(bundle->decompressor = ZSTD_createDCtx()))
		checked((size_t)-1);
	checked(ZSTD_decompressDCtx(bundle->decompressor, records, sizes->records_size,
				    (const char *)(sizes + 1) + sizes->tokens_size,
				    sizes->frame_size));
	return records;
}

struct decoder {
	const char *token, *next_record;
	VECTOR(const char *) repeatable;
	uint64_t stamp;
};

static uint32_t take_token(struct decoder *it)
{
	uint32_t token;

	memcpy(&token, it->token, sizeof(token));
	it->token += sizeof(token);
	return token;
}

/* Returns the record's size. */
static size_t decode_record(struct decoder *it, char *to)
{
	struct lket_record *record = (void *)to;
	uint64_t distance = 0;
	uint16_t kind;

	do {
		uint32_t token = take_token(it);

		kind = (uint16_t)token;
		distance = distance << 16 | token >> 16;
	} while (kind == MORE_TIME);
	bool is_new = kind == NEXT_RECORD || kind == NEXT_REPEATABLE;

	assert(is_new || (it->repeatable.items && kind <= it->repeatable.count));
	const char *kept = is_new ? it->next_record : it->repeatable.items[kind - 1];
	size_t size = ((const struct lket_record *)kept)->total_size;

	memcpy(to, kept, size);
	it->next_record += is_new * size;
	if (kind == NEXT_RECORD)
		return size;
	it->stamp += distance << 16;
	record->stamp = it->stamp | (uint16_t)record->stamp;
	if (is_new) {
		vector_push(&it->repeatable, kept);
	} else if (has_counts(record)) {
		uint64_t increases = take_token(it);
		uint64_t counts =
			word_at(to, COUNTS) + ((increases | increases << 16) & ~LARGE_INCREASES);

		memcpy(to + COUNTS, &counts, sizeof(counts));
	}
	return size;
}

void bundle_unpack(struct bundle *bundle, const void *packed, struct packet_tap tap)
{
	const struct packed *sizes = packed;
	struct decoder it = { (const char *)(sizes + 1), decompress_records(bundle, sizes) };

	for (const char *end = it.token + sizes->tokens_size; it.token < end;) {
		const struct bundled_packet *packet = (const void *)it.token;
		char *payload = buffer_reserve(&bundle->payload, packet->payload_size);

		it.token += sizeof(*packet);
		it.stamp = packet->begin << 16;
		for (size_t size = 0; size < packet->payload_size;)
			size += decode_record(&it, payload + size);
		tap.see(tap.context,
			&(struct lket_packet){ .payload_size = packet->payload_size,
					       .cpu = packet->cpu,
					       .begin = packet->begin,
					       .horizon = packet->horizon },
			payload, packet->lost);
	}
	free(it.repeatable.items);
}

void bundle_show_latest(struct bundle *bundle, const void *packed, uint64_t horizon,
			struct packet_tap tap)
{
	const struct packed *sizes = packed;

	tap.see(tap.context,
		&(struct lket_packet){ .payload_size = sizes->records_size,
				       .begin = sizes->begin,
				       .horizon = horizon },
		decompress_records(bundle, sizes), 0);
}

void bundle_free(struct bundle *bundle)
{
	buffer_free(&bundle->records);
	buffer_free(&bundle->tokens);
	buffer_free(&bundle->packed);
	buffer_free(&bundle->unpacked);
	buffer_free(&bundle->payload);
	ZSTD_freeCCtx(bundle->compressor);
	ZSTD_freeDCtx(bundle->decompressor);
}
