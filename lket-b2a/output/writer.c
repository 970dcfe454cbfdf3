/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"

void *writer_create(size_t size, const struct output_options *options)
{
	struct writer *writer = xcalloc(1, size);

	writer->buffer = xrealloc(NULL, WRITER_FLUSH_SIZE + WRITER_RESERVE_LIMIT);
	destination_open(&writer->destination, options->path, &writer->output.error);
	writer->is_terminal = isatty(writer->destination.fd);
	writer->output.fills_terminal = writer->is_terminal;
	return writer;
}

void writer_flush(struct output *output)
{
	struct writer *writer = (struct writer *)output;

	if (!output_failed(output) &&
	    !write_all(writer->destination.fd, writer->buffer, writer->used))
		error_set(&output->error, "cannot write %s: %m", writer->destination.path);
	writer->used = 0;
}

void writer_close(struct output *output, bool keep)
{
	struct writer *writer = (struct writer *)output;

	if (keep)
		writer_flush(output);
	destination_close(&writer->destination, keep && !output_failed(output), &output->error);
}

void writer_destroy(struct output *output)
{
	free(((struct writer *)output)->buffer);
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

char *put_zero_padded(char *to, uint64_t number, int width)
{
#define TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
		TENS("6") TENS("7") TENS("8") TENS("9");
	char *at = to + width;

	for (; at - to >= 2; number /= 100) {
		at -= 2;
		memcpy(at, pairs + number % 100 * 2, 2);
	}
	if (at > to)
		*to = (char)('0' + number % 10);
	return to + width;
}

static int count_digits(uint64_t number)
{
	int digits = 1;

	for (; number >= 10000; number /= 10000)
		digits += 4;
	return digits + (number >= 10) + (number >= 100) + (number >= 1000);
}

char *put_unsigned(char *to, uint64_t number)
{
	return put_zero_padded(to, number, count_digits(number));
}

char *put_signed(char *to, int64_t number)
{
	*to = '-';
	return put_unsigned(to + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

char *put_right_aligned(char *to, uint64_t number, int width)
{
	int digits = count_digits(number);

	memset(to, ' ', 24);
	return put_zero_padded(to + MAX(width - digits, 0), number, digits);
}

static const char hex_digits[] = "0123456789abcdef";

char *put_hex(char *to, uint64_t number)
{
	to = put_literal(to, "0x");
	for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
		*to++ = hex_digits[number >> shift & 0xF];
	return to;
}

char *put_hex_bytes(char *to, struct value bytes)
{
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

char *put_duration(char *to, uint64_t ns)
{
	if (ns < 1000)
		return stpcpy(put_unsigned(to, ns), "ns");
	bool in_seconds = ns >= 999950000, in_ms = ns >= 999950;
	uint64_t step = in_seconds ? 10000000 : in_ms ? 100000 : 100;
	uint64_t steps = ns / step + (ns % step >= step / 2), per_unit = in_seconds ? 100 : 10;

	to = put_unsigned(to, steps / per_unit);
	*to++ = '.';
	to = put_zero_padded(to, steps % per_unit, in_seconds ? 2 : 1);
	return stpcpy(to, in_seconds ? "s" : in_ms ? "ms" : "us");
}
