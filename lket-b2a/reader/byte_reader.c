/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/byte_reader.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "common/memory.h"

#define MAGIC_SIZE 4
#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"
#define GZIP_HEADER_SIZE 10
#define INPUT_SIZE (32 << 10)
#define GZIP_FORMAT (16 + MAX_WBITS)

/* Real traces shrink to between a third and a thirtieth. */
#define MAX_RATIO 500
#define FREE_BYTES (16 << 20)

/* zstd takes in a whole block, of up to 128 KiB, before it can find that the file was cut. */
#define LOOK_BACK (160 << 10)

struct unpacker {
	ZSTD_DStream *zstd;
	z_stream gzip;
	bool has_gzip;
};

static ssize_t read_raw(struct byte_reader *reader, char *to, size_t capacity)
{
	struct pollfd input = { .fd = reader->fd, .events = POLLIN };
	ssize_t got;

	if (reader->has_ended)
		return 0;
	if (reader->on_idle && poll(&input, 1, 0) == 0)
		reader->on_idle(reader->idle_context);
	do
		got = reader->is_positioned ? pread(reader->fd, to,
						    MIN(capacity, reader->stop - reader->position),
						    (off_t)reader->position)
					    : read(reader->fd, to, capacity);
	while (got < 0 && (errno == EINTR || (errno == EAGAIN && poll(&input, 1, -1))));
	reader->bytes_read += (uint64_t)MAX(got, 0);
	reader->position += (uint64_t)MAX(got, 0);
	reader->has_ended = got <= 0;
	return got;
}

static size_t bytes_ahead(const struct byte_reader *reader)
{
	return reader->ahead.size - reader->ahead_start;
}

/* Where another file may begin, should this compressed frame turn out to be cut. */
static size_t rescan_start(const struct byte_reader *reader)
{
	return reader->ahead_start - MIN(reader->frame_size - !!reader->frame_size, LOOK_BACK);
}

static ssize_t read_ahead(struct byte_reader *reader)
{
	struct buffer *ahead = &reader->ahead;
	size_t done = rescan_start(reader);

	if (done > ahead->size / 4) {
		memmove(ahead->bytes, ahead->bytes + done, ahead->size - done);
		ahead->size -= done;
		reader->ahead_start -= done;
	}
	ssize_t got = read_raw(reader, buffer_reserve(ahead, INPUT_SIZE), INPUT_SIZE);

	ahead->size += (size_t)MAX(got, 0);
	return got;
}

static void mark_broken(struct byte_reader *reader, const char *fault, bool is_garbled)
{
	reader->is_garbled |= is_garbled;
	reader->fault = fault;
	reader->packing = PACKING_BROKEN;
}

static size_t unpack_zstd(struct byte_reader *reader, char *to, size_t capacity)
{
	ZSTD_inBuffer in = { reader->ahead.bytes, reader->ahead.size, reader->ahead_start };
	ZSTD_outBuffer out = { to, capacity };
	size_t status = ZSTD_decompressStream(reader->unpacker->zstd, &out, &in);

	reader->ahead_start = in.pos;
	if (!status)
		reader->packing = PACKING_UNDECIDED;
	else if (ZSTD_isError(status))
		mark_broken(reader, ZSTD_getErrorName(status), true);
	return out.pos;
}

static size_t unpack_gzip(struct byte_reader *reader, char *to, size_t capacity)
{
	z_stream *gzip = &reader->unpacker->gzip;

	gzip->next_in = (Bytef *)reader->ahead.bytes + reader->ahead_start;
	gzip->avail_in = (uInt)bytes_ahead(reader);
	gzip->next_out = (Bytef *)to;
	gzip->avail_out = (uInt)capacity;
	int status = inflate(gzip, Z_NO_FLUSH);

	reader->ahead_start = reader->ahead.size - gzip->avail_in;
	if (status == Z_STREAM_END)
		reader->packing = PACKING_UNDECIDED;
	else if (status != Z_OK && status != Z_BUF_ERROR)
		mark_broken(reader, "its compressed data are damaged", true);
	return capacity - gzip->avail_out;
}

static enum packing packing_of(const char *bytes, size_t size)
{
	if (size < MAGIC_SIZE)
		return PACKING_NONE;
	/* The second test is for zstd's skippable frames, with which parallel compressors begin. */
	if (!memcmp(bytes, ZSTD_MAGIC, 4) ||
	    ((*bytes & 0xF0) == 0x50 && !memcmp(bytes + 1, "\x2A\x4D\x18", 3)))
		return PACKING_ZSTD;
	return memcmp(bytes, "\x1F\x8B\x08", 3) ? PACKING_NONE : PACKING_GZIP;
}

/* Three bytes of gzip turn up by chance, so its flags, level and system have to make sense too. */
bool begins_compressed_file(const char *bytes, size_t size)
{
	const unsigned char *header = (const unsigned char *)bytes;

	if (size < GZIP_HEADER_SIZE)
		return false;
	return !memcmp(bytes, ZSTD_MAGIC, 4) ||
	       (packing_of(bytes, size) == PACKING_GZIP && header[3] < 32 && !(header[8] & ~6) &&
		(header[9] == 3 || header[9] == 255));
}

/* After a fault. Returns 0 if no other compressed file follows, and -1 if it cannot read. */
static ssize_t find_next_file(struct byte_reader *reader)
{
	ssize_t got;

	reader->ahead_start = reader->frame_size ? rescan_start(reader) : reader->ahead_start + 1;
	reader->frame_size = 0;
	do {
		for (; bytes_ahead(reader) >= GZIP_HEADER_SIZE; reader->ahead_start++) {
			if (begins_compressed_file(reader->ahead.bytes + reader->ahead_start,
						   bytes_ahead(reader))) {
				reader->packing = PACKING_UNDECIDED;
				return 1;
			}
		}
	} while ((got = read_ahead(reader)) > 0);
	reader->packing = PACKING_OVER;
	return got;
}

static void refuse(struct byte_reader *reader, const char *fault)
{
	reader->fault = fault;
	reader->is_refused = true;
	reader->packing = PACKING_OVER;
}

/* Returns false if it cannot read. */
static bool decide_packing(struct byte_reader *reader)
{
	ssize_t got = 1;

	reader->frame_size = 0;
	while (bytes_ahead(reader) < MAGIC_SIZE && got > 0)
		got = read_ahead(reader);
	reader->packing =
		packing_of(reader->ahead.bytes + reader->ahead_start, bytes_ahead(reader));
	if (reader->packing == PACKING_NONE)
		return got >= 0;
	if (!reader->unpacker)
		reader->unpacker = NEW(struct unpacker);
	struct unpacker *unpacker = reader->unpacker;

	if (reader->packing == PACKING_ZSTD && !unpacker->zstd)
		unpacker->zstd = ZSTD_createDStream();
	if (reader->packing == PACKING_GZIP && !unpacker->has_gzip)
		unpacker->has_gzip = inflateInit2(&unpacker->gzip, GZIP_FORMAT) == Z_OK;
	if (reader->packing == PACKING_ZSTD ? !unpacker->zstd : !unpacker->has_gzip)
		refuse(reader, "there is no memory to decompress it");
	else if (reader->packing == PACKING_ZSTD)
		ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
	else
		inflateReset(&unpacker->gzip);
	return true;
}

static ssize_t read_plain(struct byte_reader *reader, char *to, size_t capacity)
{
	size_t size = MIN(capacity, bytes_ahead(reader));

	if (!size)
		return read_raw(reader, to, capacity);
	memcpy(to, reader->ahead.bytes + reader->ahead_start, size);
	reader->ahead_start += size;
	return (ssize_t)size;
}

/* Returns 0 if it has to be called again. */
static ssize_t read_packed(struct byte_reader *reader, char *to, size_t capacity)
{
	enum packing packing = reader->packing;
	size_t start = reader->ahead_start;
	size_t made = (packing == PACKING_ZSTD ? unpack_zstd : unpack_gzip)(reader, to, capacity);

	reader->frame_size += reader->ahead_start - start;
	reader->bytes_given += made;
	if (made || reader->packing != packing || bytes_ahead(reader))
		return (ssize_t)made;
	ssize_t got = read_ahead(reader);

	if (!got)
		mark_broken(reader, "its compressed data are cut short", false);
	return MIN(got, 0);
}

ssize_t byte_reader_read(struct byte_reader *reader, char *to, size_t capacity)
{
	ssize_t got = 0;

	if (reader->is_plain)
		return read_raw(reader, to, capacity);
	if (reader->bytes_given > FREE_BYTES + MAX_RATIO * reader->bytes_read)
		refuse(reader, "it expands to over 500 times its size, which no trace does");
	while (!got && reader->packing != PACKING_OVER) {
		if (reader->packing == PACKING_NONE)
			return read_plain(reader, to, capacity);
		if (reader->packing == PACKING_UNDECIDED)
			got = decide_packing(reader) ? 0 : -1;
		else if (reader->packing == PACKING_BROKEN)
			got = find_next_file(reader) < 0 ? -1 : 0;
		else
			got = read_packed(reader, to, capacity);
	}
	return got;
}

bool byte_reader_unread(struct byte_reader *reader, const char *bytes, size_t size)
{
	struct buffer ahead = { 0 };

	if (reader->packing != PACKING_NONE || packing_of(bytes, size) == PACKING_NONE)
		return false;
	buffer_add(&ahead, bytes, size);
	buffer_add(&ahead, reader->ahead.bytes + reader->ahead_start, bytes_ahead(reader));
	buffer_free(&reader->ahead);
	reader->ahead = ahead;
	reader->ahead_start = 0;
	reader->packing = PACKING_UNDECIDED;
	return true;
}

size_t byte_reader_memory(const struct byte_reader *reader)
{
	const struct unpacker *unpacker = reader->unpacker;

	return reader->ahead.capacity +
	       (unpacker ? ZSTD_sizeof_DStream(unpacker->zstd) + (1u << MAX_WBITS) : 0);
}

void byte_reader_close(struct byte_reader *reader)
{
	if (reader->unpacker) {
		ZSTD_freeDStream(reader->unpacker->zstd);
		inflateEnd(&reader->unpacker->gzip);
	}
	free(reader->unpacker);
	buffer_free(&reader->ahead);
	close(reader->fd);
}
