/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = MAX(buffer->size + more, buffer->capacity + buffer->capacity / 2) + 64;
	buffer->bytes = xrealloc(buffer->bytes, buffer->capacity);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t needed = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);
	va_start(arguments, format);
	vsnprintf(buffer_reserve(buffer, needed), needed, format, arguments);
	va_end(arguments);
	buffer->size += needed - 1;
}
