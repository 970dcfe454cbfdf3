/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

static struct chunk *current_chunk(struct writer *writer);

void *writer_create(size_t size, const struct output_options *options)
{
	struct writer *writer = xcalloc(1, size);
	struct stat status;

	writer->outlasts_reader = options->has_budgets;
	writer->buffer = current_chunk(writer)->bytes;
	destination_open(&writer->destination, options, &writer->output.error);
	writer->is_device = !fstat(writer->destination.fd, &status) && S_ISCHR(status.st_mode);
	writer->is_terminal = isatty(writer->destination.fd);
	writer->output.fills_terminal = writer->is_terminal;
	return writer;
}

static void write_chunk(void *argument, struct error *error)
{
	const struct chunk *chunk = argument;

	if (error_is_set(error) || write_all(chunk->destination->fd, chunk->bytes, chunk->size))
		return;
	/* Whoever reads, as `head` does, has seen enough. A budget needs the rest of the trace. */
	if (errno != EPIPE || chunk->destination->must_be_read)
		error_set(error, "cannot write %s: %m", chunk->destination->path);
	else if (!chunk->outlasts_reader)
		_exit(0);
}

static struct chunk *current_chunk(struct writer *writer)
{
	struct chunk *chunk = &writer->chunks[writer->chunks_sent % ARRAY_SIZE(writer->chunks)];

	if (!chunk->bytes)
		chunk->bytes = xrealloc(NULL, WRITER_FLUSH_SIZE + WRITER_RESERVE_LIMIT);
	chunk->destination = &writer->destination;
	chunk->outlasts_reader = writer->outlasts_reader;
	return chunk;
}

void writer_hand_over(struct writer *writer)
{
	struct chunk *chunk = current_chunk(writer);

	if (writer->is_device || output_failed(&writer->output)) {
		writer_flush(&writer->output);
		return;
	}
	chunk->size = writer->used;
	writer->used = 0;
	worker_give(&writer->worker, write_chunk, chunk, &writer->output.error);
	writer->chunks_sent++;
	writer->buffer = current_chunk(writer)->bytes;
}

void writer_flush(struct output *output)
{
	struct writer *writer = (struct writer *)output;
	struct chunk *chunk = current_chunk(writer);

	worker_wait(&writer->worker, &output->error);
	chunk->size = writer->used;
	write_chunk(chunk, &output->error);
	writer->used = 0;
}

void writer_close(struct output *output)
{
	struct writer *writer = (struct writer *)output;

	writer_flush(output);
	worker_end(&writer->worker);
	destination_close(&writer->destination, &output->error);
}

void writer_destroy(struct output *output)
{
	for (size_t i = 0; i < ARRAY_SIZE(((struct writer *)output)->chunks); i++)
		free(((struct writer *)output)->chunks[i].bytes);
	free(output);
}

void writer_bytes(struct writer *writer, const char *bytes, size_t size)
{
	for (size_t part; size; bytes += part, size -= part) {
		part = MIN(size, WRITER_RESERVE_LIMIT);
		writer_commit(writer, mempcpy(writer_reserve(writer), bytes, part));
	}
}

void writer_printf(struct writer *writer, const char *format, ...)
{
	char *at = writer_reserve(writer);
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(at, WRITER_RESERVE_LIMIT, format, arguments);
	va_end(arguments);
	writer_commit(writer, at + MIN(size, WRITER_RESERVE_LIMIT - 1));
}

void writer_name(struct writer *writer, struct value text, int width)
{
	char *start = writer_reserve(writer);
	char *end = put_escaped(start, text.kind ? text : string_value("-"), ESCAPE_MESSAGE);

	writer_commit(writer, put_padding(start, end, width));
}

char *escaped_copy(const char *text)
{
	char *copy = xcalloc(1, ESCAPED_SIZE(strlen(text)));

	escape(copy, text, strlen(text), ESCAPE_MESSAGE);
	return copy;
}

bool colour_is_wanted(void)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return (!refusal || !*refusal) && (!terminal || strcmp(terminal, "dumb") != 0);
}

char *put_right_aligned(char *to, uint64_t number, int width)
{
	char digits[48];
	int size = (int)(put_unsigned(digits, number) - digits), gap = MAX(width - size, 0);

	memset(to, ' ', 24);
	memcpy(to + gap, digits, 24);
	return to + gap + size;
}

char *put_hex_bytes(char *to, struct value bytes)
{
	static const char hex_digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.size; i++) {
		*to++ = hex_digits[(uint8_t)bytes.text[i] >> 4];
		*to++ = hex_digits[bytes.text[i] & 0xF];
	}
	return to;
}

char *put_escaped(char *to, struct value text, enum escape_style style)
{
	to = escape(to, text.text, text.size, style);
	return text.cut ? put_literal(to, "...") : to;
}

char *put_padding(const char *start, char *at, int width)
{
	for (; start < at; start++)
		width -= (*start & 0xC0) != 0x80;
	while (width-- > 0)
		*at++ = ' ';
	return at;
}
