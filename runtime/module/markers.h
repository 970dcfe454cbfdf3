/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes and records a program's markers, for @lket_marker. */
#ifndef LKET_MODULE_MARKERS_H
#define LKET_MODULE_MARKERS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/descriptions.h"
#include "module/records.h"
#include "module/stream.h"

#define LKET_MARKER_ARGUMENTS 12
#define LKET_MARKER_GROUP (LKET_FIRST_USER_GROUP + 8)
#define LKET_MAX_MARKERS 255

struct lket_hit {
	u16 count, known; /* `known` has a bit for each argument */
	u64 arguments[LKET_MARKER_ARGUMENTS];
	char name[LKET_MAX_NAME + 1], types[LKET_LIST_SIZE / 2], names[LKET_LIST_SIZE];
};

struct lket_marker {
	u64 key;
	u64 described; /* the salt at the time */
};

static DEFINE_PER_CPU(struct lket_hit, lket_hit);
static struct lket_marker lket_markers[LKET_MAX_MARKERS];

static struct lket_marker *lket_find_marker(const char *name)
{
	u64 key = lket_mix_bytes(0, name, strlen(name)) | 1;

	for (int i = 0; i < LKET_MAX_MARKERS; i++) {
		struct lket_marker *marker = &lket_markers[(key + i) % LKET_MAX_MARKERS];

		if ((READ_ONCE(marker->key) ?: cmpxchg64(&marker->key, 0, key) ?: key) == key)
			return marker;
	}
	return NULL;
}

/* One item of "query:string, rows". */
struct lket_marker_field {
	const char *name;
	int name_size;
	int width; /* 0 for a string, and -1 for a type that does not exist */
	bool is_signed;
};

static struct lket_marker_field lket_take_field(const char **list)
{
	static const char *const types[] = { "uint8", "uint16", "uint32", "uint64", "int8", "int16",
					     "int32", "int64",	"string", "str",    "uint", "int",
					     "ulong", "long",	"size_t", "hex" };
	static const s8 widths[] = { 1, 2, 4, 8, -1, -2, -4, -8, 0, 0, 4, -4, 8, -8, 8, 8 };
	struct lket_marker_field field = { skip_spaces(*list), .width = 8, .is_signed = true };
	const char *type;

	field.name_size = min_t(int, strcspn(field.name, ":, "), 32);
	type = field.name + strcspn(field.name, ":,");
	*list = type + strcspn(type, ",");
	*list += **list == ',';
	if (*type != ':')
		return field;
	type = skip_spaces(type + 1);
	field.width = -1;
	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		if (strlen(types[i]) == strcspn(type, ", ") &&
		    !strncasecmp(type, types[i], strlen(types[i]))) {
			field.width = abs(widths[i]);
			field.is_signed = widths[i] < 0;
		}
	}
	return field;
}

static bool lket_describe_marker(struct lket_stream *stream, struct lket_hit *hit, u16 id,
				 const char *list)
{
	char *types = hit->types, *names = hit->names;

	types[0] = types[1] = names[0] = names[1] = '\0';
	for (int i = 0; i < hit->count; i++) {
		struct lket_marker_field field = lket_take_field(&list);

		if (field.width < 0)
			return false;
		if (i % 8 == 0) {
			types += sprintf(types, ":PRESENT");
			names += sprintf(names, ":");
		}
		types += field.width ? sprintf(types, ":%sINT%d?", field.is_signed ? "" : "U",
					       8 * field.width)
				     : sprintf(types, ":TEXT?");
		names += field.name_size ? sprintf(names, ":%.*s", field.name_size, field.name)
					 : sprintf(names, ":arg%d", i + 1);
	}
	lket_describe(
		stream, LKET_ID_DESCRIBE,
		&(struct lket_description){ id, hit->name, hit->types + 1, hit->names + 1, "" });
	return true;
}

static void lket_put_arguments(struct lket_stream *stream, const struct lket_hit *hit,
			       const char *list)
{
	for (int i = 0; i < hit->count; i++) {
		struct lket_marker_field field = lket_take_field(&list);
		bool fits = stream->open->total_size < LKET_MAX_PATH;

		if (i % 8 == 0)
			*(u8 *)lket_grow(stream, stream->open, 1) = hit->known >> i;
		if (field.width > 0)
			memcpy(lket_grow(stream, stream->open, field.width), &hit->arguments[i],
			       field.width);
		else
			lket_put_user_path(stream, stream->open, fits ? hit->arguments[i] : 0);
	}
}

#endif
