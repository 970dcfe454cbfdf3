/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends fields and descriptions to a CPU's stream, and moves names in front of an open event. */
#ifndef LKET_MODULE_RECORDS_H
#define LKET_MODULE_RECORDS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/access.h"
#include "module/descriptions.h"
#include "module/packets.h"
#include "module/stream.h"

static void lket_put_string(struct lket_stream *stream, struct lket_record *record,
			    const char *text)
{
	size_t size = strlen(text) + 1;

	memcpy(lket_grow(stream, record, size), text, size);
}

static void lket_put_length(struct lket_stream *stream, struct lket_record *record, u16 word)
{
	memcpy(lket_grow(stream, record, sizeof(word)), &word, sizeof(word));
}

static void lket_put_bytes(struct lket_stream *stream, struct lket_record *record,
			   const void *bytes, u16 size)
{
	lket_put_length(stream, record, size);
	memmove(lket_grow(stream, record, size), bytes, size);
}

/* A TEXT field of at most `limit` bytes, or NULL. */
static void lket_put_text(struct lket_stream *stream, struct lket_record *record, const char *text,
			  u16 limit)
{
	if (text)
		lket_put_bytes(stream, record, text, strnlen(text, limit));
	else
		lket_put_length(stream, record, LKET_LENGTH_NULL);
}

/* Reads in pieces that end with a page, because the page after the path may be unmapped. */
static bool lket_put_user_path(struct lket_stream *stream, struct lket_record *record,
			       unsigned long address)
{
	char *text = stream->payload + stream->used + sizeof(u16);
	size_t length = 0, piece, found;

	do {
		piece = min3((size_t)256, (size_t)(PAGE_SIZE - offset_in_page(address + length)),
			     LKET_MAX_PATH - length);
		if (!lket_read_user(text + length, piece, address + length)) {
			lket_put_length(stream, record, LKET_LENGTH_NULL);
			return false;
		}
		found = strnlen(text + length, piece);
		length += found;
	} while (found == piece && length < LKET_MAX_PATH);
	lket_put_length(stream, record, length | (found == piece ? LKET_LENGTH_CUT : 0));
	lket_grow(stream, record, length);
	return true;
}

static void lket_reverse(char *from, char *end)
{
	for (; from < --end; from++)
		swap(*from, *end);
}

/*
 * A body may cause names to be written too, as for a stack. They are appended after the open event,
 * but must come before it. So this gives them its time, and rotates them in front of it. The event
 * is then the last record again, and can go on growing.
 */
static void lket_put_before_open(struct lket_stream *stream)
{
	char *open = (char *)stream->open, *added = open + stream->open->total_size;
	char *end = stream->payload + stream->used;

	if (added == end)
		return;
	for (char *at = added; at < end; at += ((struct lket_record *)at)->total_size) {
		struct lket_record *record = (void *)at;

		record->stamp = (stream->open->stamp & ~(u64)U16_MAX) | (u16)record->stamp;
	}
	lket_reverse(open, added);
	lket_reverse(added, end);
	lket_reverse(open, end);
	stream->open = (void *)(open + (end - added));
}

/* Whether records of `size` bytes can still go before the open event. */
static bool lket_fits_before_open(const struct lket_stream *stream, u32 size)
{
	u32 printed = stream->open->total_size - stream->open->system_size;

	return stream->used - stream->committed - printed + size <= LKET_MAX_UNPRINTED;
}

/* `kind` is LKET_ID_DESCRIBE or LKET_ID_EXTEND. */
static void lket_describe(struct lket_stream *stream, u16 kind,
			  const struct lket_description *description)
{
	struct lket_describe *record = lket_append(stream, kind, sizeof(*record));

	record->event = description->id;
	lket_put_string(stream, &record->header, description->name);
	lket_put_string(stream, &record->header, description->types);
	lket_put_string(stream, &record->header, description->names);
	lket_put_string(stream, &record->header, description->hints);
	lket_commit(stream, 0);
}

static void lket_describe_registration(struct lket_stream *stream,
				       const struct lket_registration *registration)
{
	struct lket_description description = { registration->id, registration->name, "", "", "" };

	if (LKET_ID_GROUP(registration->id) >= LKET_FIRST_USER_GROUP)
		lket_describe(stream, LKET_ID_DESCRIBE, &description);
	description.types = registration->types;
	description.names = registration->names;
	description.hints = registration->hints;
	lket_describe(stream, LKET_ID_EXTEND, &description);
}

#endif
