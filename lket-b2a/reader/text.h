/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reference-counted string. NULL stands for unknown. */
#ifndef LKET_TEXT_H
#define LKET_TEXT_H

#include <stdlib.h>

#include "common/map.h"
#include "common/memory.h"
#include "format/value.h"

struct text {
	uint64_t key; /* 0 until text_key() is asked */
	uint32_t holders;
	uint32_t size;
	bool cut;
	char bytes[]; /* and a NUL */
};

static inline struct text *text_create(struct value value)
{
	if (value.kind != VALUE_TEXT)
		return NULL;
	struct text *text = xrealloc(NULL, sizeof(*text) + value.size + 1);

	*text = (struct text){ .holders = 1, .size = value.size, .cut = value.cut };
	memcpy(text->bytes, value.text, value.size);
	text->bytes[value.size] = '\0';
	return text;
}

static inline struct text *text_hold(struct text *text)
{
	if (text)
		text->holders++;
	return text;
}

static inline void text_release(struct text *text)
{
	if (text && !--text->holders)
		free(text);
}

/* Releases what `*place` held, and takes over the caller's reference to `text`. */
static inline void text_replace(struct text **place, struct text *text)
{
	text_release(*place);
	*place = text;
}

/* Equal for equal texts, and 0 for NULL. */
static inline uint64_t text_key(struct text *text)
{
	if (text && !text->key)
		text->key = map_text_key(0, text->bytes, text->size) | 1;
	return text ? text->key : 0;
}

static inline struct value text_as_value(const struct text *text)
{
	if (!text)
		return NULL_VALUE;
	return (struct value){
		.kind = VALUE_TEXT, .cut = text->cut, .size = text->size, .text = text->bytes
	};
}

#endif
