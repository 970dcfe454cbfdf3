/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One input, file or pipe, as a series of whole packets. What lies between them is damage. */
#ifndef LKET_SOURCE_H
#define LKET_SOURCE_H

#include <sys/types.h>

#include "common/memory.h"
#include "common/message.h"
#include "format/packet.h"
#include "reader/inflow.h"

struct source {
	char *name;
	struct inflow inflow;
	bool is_file;
	uint64_t size; /* if it is one */

	/* Set by source_peek(). */
	struct lket_packet header;
	const char *payload;
	uint64_t payload_offset;
	uint64_t damaged_bytes, damaged_offset; /* before this packet, or before the end */
	bool salvaged;				/* the input ended inside this packet */
	const char *failure;			/* why it cannot be read on, or NULL */

	bool peeked, at_end;
	char *buffer;
	size_t capacity, start, end;
	uint64_t buffer_offset;
	char first_bytes[256];
	size_t first_size;
};

typedef VECTOR(struct source *) source_list;

static inline bool source_is_seekable(const struct source *source)
{
	return source->is_file && !source->inflow.unpacker;
}

/* "-" is standard input. */
struct source *source_open(const char *path, struct error *error);

/* Takes over `fd`. */
struct source *source_from_fd(int fd, const char *name);
void source_close(struct source *source);

/* Reads until `first_bytes` can tell the format. */
void source_sniff(struct source *source);

/* Writes the whole of a source that has not been peeked at to a temporary file. */
bool source_copy(struct source *source, int fd, size_t *size, struct error *error);

/* Finds the next packet, which stays current until source_skip(). Returns false at the end. */
bool source_peek(struct source *source);
void source_skip(struct source *source);

/* Peeks at the first packet. If there is none, says what the input is instead. */
bool source_identify(struct source *source, struct error *error);

#endif
