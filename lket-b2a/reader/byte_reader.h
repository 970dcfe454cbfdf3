/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the bytes of an input, decompressing gzip and zstd on the way.
 *
 * An input may be several files concatenated, some compressed and some not. So after each
 * compressed frame, the next bytes are examined again to decide how to go on. Where plain data turn
 * into a compressed file, only the caller can see the boundary, and it hands those bytes back with
 * byte_reader_unread(). After a cut or damaged frame, the reader searches for the start of the next
 * compressed file, and leaves the reason in `fault`.
 */
#ifndef LKET_BYTE_READER_H
#define LKET_BYTE_READER_H

#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/message.h"

enum packing {
	PACKING_UNDECIDED,
	PACKING_NONE,
	PACKING_GZIP,
	PACKING_ZSTD,
	PACKING_BROKEN, /* until the next compressed file */
	PACKING_OVER,
};

struct unpacker;

struct byte_reader {
	int fd;
	bool is_positioned; /* read from `position` up to `stop`, not from the file offset */
	uint64_t position, stop;
	bool is_plain; /* never decompress, whatever the bytes look like */
	bool has_ended;
	uint64_t bytes_read, bytes_given;

	enum packing packing;
	struct buffer ahead; /* read, and from `ahead_start` on not yet used */
	size_t ahead_start;
	uint64_t frame_size;	   /* how much of the compressed frame has been used */
	struct unpacker *unpacker; /* NULL until something is compressed */
	const char *fault;	   /* why some of it is lost, if it is */
	bool is_garbled;	   /* and the bytes just before the fault may be wrong */
	bool is_refused;	   /* the fault is fatal: no memory, or an absurd expansion */

	/* Called before a read that would block. */
	void (*on_idle)(void *context);
	void *idle_context;
};

/* Returns 0 at the end, and -1 with errno set. */
ssize_t byte_reader_read(struct byte_reader *reader, char *to, size_t capacity);

/* Whether a gzip or zstd file begins here. The test is strict enough to search damaged data. */
bool begins_compressed_file(const char *bytes, size_t size);

/* If the last `size` bytes that it gave begin a compressed file, takes them back to unpack. */
bool byte_reader_unread(struct byte_reader *reader, const char *bytes, size_t size);

/* The memory that its buffer and its decompressor take, in bytes. */
size_t byte_reader_memory(const struct byte_reader *reader);
void byte_reader_close(struct byte_reader *reader);

#endif
