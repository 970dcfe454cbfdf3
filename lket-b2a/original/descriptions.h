/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The event types of an original trace, and their fields turned into today's byte order. */
#ifndef LKET_DESCRIPTIONS_H
#define LKET_DESCRIPTIONS_H

#include "common/buffer.h"
#include "common/map.h"
#include "format/original_frames.h"
#include "format/value.h"

struct old_fields {
	char *types, *names; /* NULL if they were never registered */
};

struct old_type {
	char *name;
	struct old_fields system, user;
};

/* Learns from a description. For an event, only makes sure that `types` has its type. */
void old_types_learn(struct map *types, const struct old_layout *layout,
		     const struct old_record *record);
void old_type_destroy(void *type);

/* What the fields of a process event say. */
struct old_subject {
	struct value pid, name;
};

/* Adds the bytes from `at` to `end`, as they are if they disagree with the fields. */
bool old_fields_convert(const struct old_fields *fields, const struct old_layout *layout,
			const char *at, const char *end, struct buffer *out,
			struct old_subject *subject);

#endif
