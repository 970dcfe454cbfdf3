/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bytes that grow at their end. A zeroed buffer is empty. */
#ifndef LKET_BUFFER_H
#define LKET_BUFFER_H

#include <string.h>

#include "common/memory.h"

struct buffer {
	char *bytes;
	size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_free(struct buffer *buffer);

/* Returns the end, with room for `more` bytes after it. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (!buffer->bytes || more > buffer->capacity - buffer->size)
		buffer_grow(buffer, more);
	return buffer->bytes + buffer->size;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
	buffer->size = (size_t)(end - buffer->bytes);
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		buffer_commit(buffer, mempcpy(buffer_reserve(buffer, size), bytes, size));
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* Leaves a NUL after the end. */
void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
