/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/inflow.h"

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

static ssize_t read_raw(struct inflow *inflow, char *to, size_t room)
{
	struct pollfd input = { .fd = inflow->fd, .events = POLLIN };
	ssize_t got;

	if (inflow->has_ended)
		return 0;
	if (inflow->on_idle && poll(&input, 1, 0) == 0)
		inflow->on_idle(inflow->idle_context);
	do
		got = inflow->is_positioned
			      ? pread(inflow->fd, to, MIN(room, inflow->stop - inflow->position),
				      (off_t)inflow->position)
			      : read(inflow->fd, to, room);
	while (got < 0 && (errno == EINTR || (errno == EAGAIN && poll(&input, 1, -1))));
	inflow->bytes_read += (uint64_t)MAX(got, 0);
	inflow->position += (uint64_t)MAX(got, 0);
	inflow->has_ended = got <= 0;
	return got;
}

static size_t bytes_ahead(const struct inflow *inflow)
{
	return inflow->ahead.size - inflow->ahead_start;
}

/* Where another file may begin, should this compressed frame turn out to be cut. */
static size_t looking_back(const struct inflow *inflow)
{
	return inflow->ahead_start - MIN(inflow->frame_size - !!inflow->frame_size, LOOK_BACK);
}

static ssize_t read_ahead(struct inflow *inflow)
{
	struct buffer *ahead = &inflow->ahead;
	size_t done = looking_back(inflow);

	if (done > ahead->size / 4) {
		memmove(ahead->bytes, ahead->bytes + done, ahead->size - done);
		ahead->size -= done;
		inflow->ahead_start -= done;
	}
	ssize_t got = read_raw(inflow, buffer_reserve(ahead, INPUT_SIZE), INPUT_SIZE);

	ahead->size += (size_t)MAX(got, 0);
	return got;
}

static void break_off(struct inflow *inflow, const char *fault, bool is_garbled)
{
	inflow->is_garbled |= is_garbled;
	inflow->fault = fault;
	inflow->packing = PACKING_BROKEN;
}

static size_t unpack_zstd(struct inflow *inflow, char *to, size_t room)
{
	ZSTD_inBuffer in = { inflow->ahead.bytes, inflow->ahead.size, inflow->ahead_start };
	ZSTD_outBuffer out = { to, room };
	size_t status = ZSTD_decompressStream(inflow->unpacker->zstd, &out, &in);

	inflow->ahead_start = in.pos;
	if (!status)
		inflow->packing = PACKING_UNDECIDED;
	else if (ZSTD_isError(status))
		break_off(inflow, ZSTD_getErrorName(status), true);
	return out.pos;
}

static size_t unpack_gzip(struct inflow *inflow, char *to, size_t room)
{
	z_stream *gzip = &inflow->unpacker->gzip;

	gzip->next_in = (Bytef *)inflow->ahead.bytes + inflow->ahead_start;
	gzip->avail_in = (uInt)bytes_ahead(inflow);
	gzip->next_out = (Bytef *)to;
	gzip->avail_out = (uInt)room;
	int status = inflate(gzip, Z_NO_FLUSH);

	inflow->ahead_start = inflow->ahead.size - gzip->avail_in;
	if (status == Z_STREAM_END)
		inflow->packing = PACKING_UNDECIDED;
	else if (status != Z_OK && status != Z_BUF_ERROR)
		break_off(inflow, "its compressed data are damaged", true);
	return room - gzip->avail_out;
}

static enum packing packing_of(const char *bytes, size_t size)
{
	if (size < MAGIC_SIZE)
		return PACKING_NONE;
	/* The second is any of the frames to skip, with which parallel compressors begin. */
	if (!memcmp(bytes, ZSTD_MAGIC, 4) ||
	    ((*bytes & 0xF0) == 0x50 && !memcmp(bytes + 1, "\x2A\x4D\x18", 3)))
		return PACKING_ZSTD;
	return memcmp(bytes, "\x1F\x8B\x08", 3) ? PACKING_NONE : PACKING_GZIP;
}

/* Three bytes of gzip turn up by chance, so its flags, level and system have to make sense too. */
bool inflow_is_compressed_file(const char *bytes, size_t size)
{
	const unsigned char *header = (const unsigned char *)bytes;

	if (size < GZIP_HEADER_SIZE)
		return false;
	return !memcmp(bytes, ZSTD_MAGIC, 4) ||
	       (packing_of(bytes, size) == PACKING_GZIP && header[3] < 32 && !(header[8] & ~6) &&
		(header[9] == 3 || header[9] == 255));
}

/* After a fault. Returns 0 if no other compressed file follows, and -1 if it cannot read. */
static ssize_t find_next_file(struct inflow *inflow)
{
	ssize_t got;

	inflow->ahead_start = inflow->frame_size ? looking_back(inflow) : inflow->ahead_start + 1;
	inflow->frame_size = 0;
	do {
		for (; bytes_ahead(inflow) >= GZIP_HEADER_SIZE; inflow->ahead_start++) {
			if (inflow_is_compressed_file(inflow->ahead.bytes + inflow->ahead_start,
						      bytes_ahead(inflow))) {
				inflow->packing = PACKING_UNDECIDED;
				return 1;
			}
		}
	} while ((got = read_ahead(inflow)) > 0);
	inflow->packing = PACKING_OVER;
	return got;
}

static void refuse(struct inflow *inflow, const char *fault)
{
	inflow->fault = fault;
	inflow->is_refused = true;
	inflow->packing = PACKING_OVER;
}

/* Returns false if it cannot read. */
static bool decide_packing(struct inflow *inflow)
{
	ssize_t got = 1;

	inflow->frame_size = 0;
	while (bytes_ahead(inflow) < MAGIC_SIZE && got > 0)
		got = read_ahead(inflow);
	inflow->packing =
		packing_of(inflow->ahead.bytes + inflow->ahead_start, bytes_ahead(inflow));
	if (inflow->packing == PACKING_NONE)
		return got >= 0;
	if (!inflow->unpacker)
		inflow->unpacker = NEW(struct unpacker);
	struct unpacker *unpacker = inflow->unpacker;

	if (inflow->packing == PACKING_ZSTD && !unpacker->zstd)
		unpacker->zstd = ZSTD_createDStream();
	if (inflow->packing == PACKING_GZIP && !unpacker->has_gzip)
		unpacker->has_gzip = inflateInit2(&unpacker->gzip, GZIP_FORMAT) == Z_OK;
	if (inflow->packing == PACKING_ZSTD ? !unpacker->zstd : !unpacker->has_gzip)
		refuse(inflow, "there is no memory to decompress it");
	else if (inflow->packing == PACKING_ZSTD)
		ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
	else
		inflateReset(&unpacker->gzip);
	return true;
}

static ssize_t read_plain(struct inflow *inflow, char *to, size_t room)
{
	size_t size = MIN(room, bytes_ahead(inflow));

	if (!size)
		return read_raw(inflow, to, room);
	memcpy(to, inflow->ahead.bytes + inflow->ahead_start, size);
	inflow->ahead_start += size;
	return (ssize_t)size;
}

/* Returns 0 if it has to be called again. */
static ssize_t read_packed(struct inflow *inflow, char *to, size_t room)
{
	enum packing packing = inflow->packing;
	size_t start = inflow->ahead_start;
	size_t made = (packing == PACKING_ZSTD ? unpack_zstd : unpack_gzip)(inflow, to, room);

	inflow->frame_size += inflow->ahead_start - start;
	inflow->bytes_given += made;
	if (made || inflow->packing != packing || bytes_ahead(inflow))
		return (ssize_t)made;
	ssize_t got = read_ahead(inflow);

	if (!got)
		break_off(inflow, "its compressed data are cut short", false);
	return MIN(got, 0);
}

ssize_t inflow_read(struct inflow *inflow, char *to, size_t room)
{
	ssize_t got = 0;

	if (inflow->is_plain)
		return read_raw(inflow, to, room);
	if (inflow->bytes_given > FREE_BYTES + MAX_RATIO * inflow->bytes_read)
		refuse(inflow, "it expands to over 500 times its size, which no trace does");
	while (!got && inflow->packing != PACKING_OVER) {
		if (inflow->packing == PACKING_NONE)
			return read_plain(inflow, to, room);
		if (inflow->packing == PACKING_UNDECIDED)
			got = decide_packing(inflow) ? 0 : -1;
		else if (inflow->packing == PACKING_BROKEN)
			got = find_next_file(inflow) < 0 ? -1 : 0;
		else
			got = read_packed(inflow, to, room);
	}
	return got;
}

bool inflow_take_back(struct inflow *inflow, const char *bytes, size_t size)
{
	struct buffer ahead = { 0 };

	if (inflow->packing != PACKING_NONE || packing_of(bytes, size) == PACKING_NONE)
		return false;
	buffer_add(&ahead, bytes, size);
	buffer_add(&ahead, inflow->ahead.bytes + inflow->ahead_start, bytes_ahead(inflow));
	buffer_free(&inflow->ahead);
	inflow->ahead = ahead;
	inflow->ahead_start = 0;
	inflow->packing = PACKING_UNDECIDED;
	return true;
}

size_t inflow_memory(const struct inflow *inflow)
{
	const struct unpacker *unpacker = inflow->unpacker;

	return inflow->ahead.capacity +
	       (unpacker ? ZSTD_sizeof_DStream(unpacker->zstd) + (1u << MAX_WBITS) : 0);
}

void inflow_close(struct inflow *inflow)
{
	if (inflow->unpacker) {
		ZSTD_freeDStream(inflow->unpacker->zstd);
		inflateEnd(&inflow->unpacker->gzip);
	}
	free(inflow->unpacker);
	buffer_free(&inflow->ahead);
	close(inflow->fd);
}
