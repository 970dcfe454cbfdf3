/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Splits one input, a file or a pipe, into packets.
 *
 * A packet is accepted if its magic number, sizes and checksum are right. Otherwise the source
 * searches on for the next good one, and reports the bytes in between as damage, except for the
 * frame header that SystemTap may put before a packet. If the input ends inside a packet, the
 * complete records of that packet are salvaged. A compressed file may begin after any packet, and
 * is then handed back to the byte reader to be decompressed.
 */
#ifndef LKET_SOURCE_H
#define LKET_SOURCE_H

#include <sys/stat.h>

#include "common/memory.h"
#include "common/message.h"
#include "format/packet.h"
#include "reader/byte_reader.h"

struct source {
	char *name;
	struct byte_reader reader;
	struct stat status;
	bool skims;   /* skip the checksum of ordinary packets; see skim_packet() */
	bool is_file; /* and is read from its start, so it can be read again */

	/* Set by source_peek(). */
	struct lket_packet header;
	const char *payload;
	uint64_t payload_offset;
	uint64_t damaged_bytes, damaged_offset; /* before this packet, or before the end */
	bool salvaged;				/* the input ended inside this packet */
	const char *failure;			/* why it cannot be read on, or NULL */

	bool peeked, at_end, has_told_fault;
	char *buffer;
	size_t capacity, start, end;
	uint64_t buffer_offset;
	char first_bytes[256];
	size_t first_size;

	/* While source_copy() runs, all that leaves the buffer goes here. */
	int copy_fd;
	struct error *copy_error;
};

typedef VECTOR(struct source *) source_list;

/* The offset of the current packet, or of what follows the one that was skipped. */
static inline uint64_t source_position(const struct source *source)
{
	return source->buffer_offset + source->start;
}

static inline size_t source_memory(const struct source *source)
{
	return source->capacity + byte_reader_memory(&source->reader);
}

/* "-" is standard input. */
struct source *source_open(const char *path, struct error *error);

/* Takes over `fd`. */
struct source *source_from_fd(int fd, const char *name);
void source_close(struct source *source);

/* Reads until `first_bytes` can tell the format. */
void source_sniff(struct source *source);

/* Writes the whole of a source that has not been peeked at to a temporary file, unpacked. */
bool source_copy(struct source *source, int fd, size_t *size, struct error *error);

/* Finds the next packet, which stays current until source_skip(). Returns false at the end. */
bool source_peek(struct source *source);
void source_skip(struct source *source);

/* Once it has no more packets: warns if compressed data were lost. Returns whether it did. */
bool source_tell_fault(struct source *source, string_list *warnings);

/* Looks at `first_bytes`. */
bool source_begins_with(const struct source *source, size_t offset, const char *bytes);

/* Whether it is a trace of any kind, however damaged, as far as can be seen. */
bool source_holds_trace(struct source *source);

/* Peeks at the first packet. If there is none, says what the input is instead. */
bool source_identify(struct source *source, struct error *error);

#endif
