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
#define INPUT_SIZE (32 << 10)
#define GZIP_FORMAT (16 + MAX_WBITS)

/* Real traces shrink to between a third and a thirtieth. */
#define MAX_RATIO 500
#define FREE_BYTES (16 << 20)

struct unpacker {
	ZSTD_DStream *zstd; /* NULL for gzip */
	z_stream gzip;
	bool is_between_frames;
	size_t start, end;
	char input[INPUT_SIZE];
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
		got = read(inflow->fd, to, room);
	while (got < 0 && (errno == EINTR || (errno == EAGAIN && poll(&input, 1, -1))));
	inflow->bytes_read += (uint64_t)MAX(got, 0);
	inflow->has_ended = got <= 0;
	return got;
}

static size_t unpack_zstd(struct inflow *inflow, char *to, size_t room)
{
	struct unpacker *unpacker = inflow->unpacker;
	ZSTD_inBuffer in = { unpacker->input, unpacker->end, unpacker->start };
	ZSTD_outBuffer out = { to, room };
	size_t status = ZSTD_decompressStream(unpacker->zstd, &out, &in);

	if (in.pos != unpacker->start || out.pos)
		unpacker->is_between_frames = !status;
	unpacker->start = in.pos;
	inflow->fault = ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
	return out.pos;
}

static size_t unpack_gzip(struct inflow *inflow, char *to, size_t room)
{
	struct unpacker *unpacker = inflow->unpacker;
	z_stream *gzip = &unpacker->gzip;

	gzip->next_in = (Bytef *)unpacker->input + unpacker->start;
	gzip->avail_in = (uInt)(unpacker->end - unpacker->start);
	gzip->next_out = (Bytef *)to;
	gzip->avail_out = (uInt)room;
	int status = inflate(gzip, Z_NO_FLUSH);

	unpacker->start = unpacker->end - gzip->avail_in;
	if (status != Z_BUF_ERROR)
		unpacker->is_between_frames = status == Z_STREAM_END;
	if (status == Z_STREAM_END)
		inflateReset(gzip);
	else if (status != Z_OK && status != Z_BUF_ERROR)
		inflow->fault = "its compressed data are damaged";
	return room - gzip->avail_out;
}

static ssize_t unpack(struct inflow *inflow, char *to, size_t room)
{
	struct unpacker *unpacker = inflow->unpacker;
	size_t made = 0;

	if (inflow->bytes_given > FREE_BYTES + MAX_RATIO * inflow->bytes_read) {
		inflow->fault = "it expands to over 500 times its size, which no trace does";
		inflow->is_refused = true;
	}
	while (!inflow->fault &&
	       !(made = (unpacker->zstd ? unpack_zstd : unpack_gzip)(inflow, to, room))) {
		if (unpacker->start < unpacker->end || inflow->fault)
			continue;
		ssize_t got = read_raw(inflow, unpacker->input, sizeof(unpacker->input));

		if (!got && !unpacker->is_between_frames)
			inflow->fault = "its compressed data are cut short";
		if (got <= 0)
			return got;
		unpacker->start = 0;
		unpacker->end = (size_t)got;
	}
	inflow->bytes_given += made;
	return (ssize_t)made;
}

static bool start_unpacking(struct inflow *inflow, const char *bytes, size_t size)
{
	/* The second is a frame to skip, with which parallel compressors begin. */
	bool is_zstd = size >= MAGIC_SIZE && (!memcmp(bytes, "\x28\xB5\x2F\xFD", 4) ||
					      !memcmp(bytes, "\x50\x2A\x4D\x18", 4));

	if (!is_zstd && (size < MAGIC_SIZE || memcmp(bytes, "\x1F\x8B\x08", 3) != 0))
		return false;
	struct unpacker *unpacker = inflow->unpacker = NEW(struct unpacker);

	memcpy(unpacker->input, bytes, unpacker->end = size);
	if (is_zstd ? !(unpacker->zstd = ZSTD_createDStream())
		    : inflateInit2(&unpacker->gzip, GZIP_FORMAT) != Z_OK)
		inflow->fault = "there is no memory to decompress it";
	return true;
}

ssize_t inflow_read(struct inflow *inflow, char *to, size_t room)
{
	ssize_t size = 0, got = 1;

	if (inflow->unpacker)
		return unpack(inflow, to, room);
	if (inflow->bytes_read)
		return read_raw(inflow, to, room);
	while (size < MAGIC_SIZE &&
	       (got = read_raw(inflow, to + size, MIN(room, INPUT_SIZE) - (size_t)size)) > 0)
		size += got;
	if (got < 0)
		return -1;
	return start_unpacking(inflow, to, (size_t)size) ? unpack(inflow, to, room) : size;
}

void inflow_close(struct inflow *inflow)
{
	if (inflow->unpacker) {
		ZSTD_freeDStream(inflow->unpacker->zstd);
		inflateEnd(&inflow->unpacker->gzip);
	}
	free(inflow->unpacker);
	close(inflow->fd);
}
