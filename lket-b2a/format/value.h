/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One field of an event, or one cell of a table. Text is borrowed, and has no NUL at its end. */
#ifndef LKET_VALUE_H
#define LKET_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum value_kind {
	VALUE_NULL,
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_TEXT,
	VALUE_BYTES,
};

struct value {
	uint8_t kind;
	bool cut; /* the recorder kept only the start of it */
	uint32_t size;
	union {
		uint64_t number;
		const char *text;
	};
};

#define NULL_VALUE ((struct value){ .kind = VALUE_NULL })

static inline struct value signed_value(int64_t number)
{
	return (struct value){ .kind = VALUE_SIGNED, .number = (uint64_t)number };
}

static inline struct value unsigned_value(uint64_t number)
{
	return (struct value){ .kind = VALUE_UNSIGNED, .number = number };
}

static inline struct value number_if(bool known, uint64_t number)
{
	return known ? signed_value((int64_t)number) : NULL_VALUE;
}

static inline struct value text_value(const char *text, size_t size)
{
	return (struct value){ .kind = VALUE_TEXT, .size = (uint32_t)size, .text = text };
}

static inline struct value string_value(const char *text)
{
	return text ? text_value(text, strlen(text)) : NULL_VALUE;
}

static inline bool value_is_number(const struct value *value)
{
	return value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED;
}

#endif
