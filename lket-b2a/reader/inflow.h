/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bytes of an input, with gzip or zstd undone. Files may have been concatenated, so the first
 * bytes after each compressed frame say anew how to go on.
 */
#ifndef LKET_INFLOW_H
#define LKET_INFLOW_H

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

struct inflow {
	int fd;
	bool is_positioned; /* read from `position` up to `stop`, not from the file offset */
	uint64_t position, stop;
	bool is_plain; /* whatever its bytes look like */
	bool has_ended;
	uint64_t bytes_read, bytes_given;

	enum packing packing;
	struct buffer ahead; /* read, and from `ahead_start` on not yet used */
	size_t ahead_start;
	uint64_t frame_size;	   /* how much of the compressed frame has been used */
	struct unpacker *unpacker; /* NULL until something is compressed */
	const char *fault;	   /* why some of it is lost, if it is */
	bool is_garbled;	   /* and the bytes just before the fault may be wrong */
	bool is_refused;	   /* the fault is more than a cut or damage */

	/* Called before a read that would block. */
	void (*on_idle)(void *context);
	void *idle_context;
};

/* Returns 0 at the end, and -1 with errno set. */
ssize_t inflow_read(struct inflow *inflow, char *to, size_t room);

/* Whether one begins here, by a test that is strict enough for searching through damage. */
bool inflow_is_compressed_file(const char *bytes, size_t size);

/* If the last `size` bytes that it gave begin a compressed file, takes them back to unpack. */
bool inflow_take_back(struct inflow *inflow, const char *bytes, size_t size);

/* What decompressing takes, in bytes. */
size_t inflow_memory(const struct inflow *inflow);
void inflow_close(struct inflow *inflow);

#endif
