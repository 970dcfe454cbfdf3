/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The base of the outputs that are a stream of bytes. A caller reserves room, formats straight
 * into it with the put_ functions, which return the end of what they wrote, and then commits.
 */
#ifndef LKET_WRITER_H
#define LKET_WRITER_H

#include "common/escape.h"
#include "format/digits.h"
#include "output/destination.h"
#include "output/output.h"
#include "reader/worker.h"

/* The most that one reservation can ask for. */
#define WRITER_RESERVE_LIMIT (512 << 10)

struct chunk {
	const struct destination *destination;
	char *bytes;
	size_t size;
	bool outlasts_reader;
};

struct writer {
	struct output output;
	struct destination destination;
	char *buffer;
	size_t used;
	bool is_terminal, is_device;
	bool outlasts_reader; /* the conversion goes on once a pipe is closed */

	/* To a file or a pipe, a second thread writes while this one fills the next chunk. */
	struct worker worker;
	struct chunk chunks[WORKER_QUEUE + 1];
	size_t chunks_sent;
};

/* Allocates `size` zeroed bytes that begin with a struct writer. */
void *writer_create(size_t size, const struct output_options *options);

/* These fit struct output_format. */
void writer_flush(struct output *output);
void writer_close(struct output *output);
void writer_destroy(struct output *output);

#define WRITER_FLUSH_SIZE (256 << 10)

void writer_hand_over(struct writer *writer);

static inline char *writer_reserve(struct writer *writer)
{
	if (writer->used >= WRITER_FLUSH_SIZE)
		writer_hand_over(writer);
	return writer->buffer + writer->used;
}

static inline void writer_commit(struct writer *writer, const char *end)
{
	writer->used = (size_t)(end - writer->buffer);
}

/* Commits up to `at`, and reserves again. */
static inline char *writer_renew(struct writer *writer, const char *at)
{
	writer_commit(writer, at);
	return writer_reserve(writer);
}

/* The style that keeps a name whole, unless it could steer a terminal. */
static inline enum escape_style writer_data_style(const struct writer *writer)
{
	return writer->is_terminal ? ESCAPE_MESSAGE : ESCAPE_DATA;
}

void writer_bytes(struct writer *writer, const char *bytes, size_t size);
void writer_printf(struct writer *writer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Text from the trace, safe for a terminal and padded to `width` columns. NULL shows as "-". */
void writer_name(struct writer *writer, struct value text, int width);

/* The same as a string, which the caller frees. */
char *escaped_copy(const char *text);

/* On a terminal, unless NO_COLOR or TERM says otherwise. */
bool colour_is_wanted(void);

#define put_literal(to, literal) ((char *)mempcpy(to, literal, sizeof(literal) - 1))

char *put_hex_bytes(char *to, struct value bytes);

char *put_right_aligned(char *to, uint64_t number, int width);

/* A value that was cut ends in "...". */
char *put_escaped(char *to, struct value text, enum escape_style style);

/* Pads what was written from `start` to `at` with spaces, to `width` characters. */
char *put_padding(const char *start, char *at, int width);

static inline char *put_number(char *to, struct value value)
{
	return value.kind == VALUE_SIGNED ? put_signed(to, (int64_t)value.number)
					  : put_unsigned(to, value.number);
}

#endif
