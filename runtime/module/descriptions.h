/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The descriptions of events: the catalogue's, and those that a script registers. */
#ifndef LKET_MODULE_DESCRIPTIONS_H
#define LKET_MODULE_DESCRIPTIONS_H

#include "module/records.h"

#define LKET_MAX_REGISTRATIONS 256
#define LKET_LIST_SIZE 512

struct lket_description {
	u16 id;
	const char *name, *types, *names, *hints;
};

#define LKET_DESCRIPTION(id, name, group, types, names, hints, summary)                            \
	{ id, name, types, names, hints },

static const struct lket_description lket_built_in[] = { LKET_CONTROL_EVENTS(LKET_DESCRIPTION)
								 LKET_EVENTS(LKET_DESCRIPTION) };

/* Fields that a script adds to a built-in event, or all the fields of an event of its own. */
struct lket_registration {
	u16 id;
	char name[LKET_MAX_NAME + 1];
	char types[LKET_LIST_SIZE];
	char names[LKET_LIST_SIZE];
	char hints[LKET_LIST_SIZE];
};

static struct lket_registration lket_registrations[LKET_MAX_REGISTRATIONS];
static int lket_registration_count;

static const struct lket_description *lket_find_built_in(u16 id)
{
	for (size_t i = 0; i < ARRAY_SIZE(lket_built_in); i++)
		if (lket_built_in[i].id == id)
			return &lket_built_in[i];
	return NULL;
}

static struct lket_registration *lket_find_registration(u16 id)
{
	for (int i = 0; i < lket_registration_count; i++)
		if (lket_registrations[i].id == id)
			return &lket_registrations[i];
	return NULL;
}

static bool lket_is_used(u16 id)
{
	for (const u16 *used = lket_used_first; used < lket_used_end; used++)
		if (*used == id)
			return true;
	return false;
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
