/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The descriptions of events: the catalogue's, and those that a script registers. */
#ifndef LKET_MODULE_DESCRIPTIONS_H
#define LKET_MODULE_DESCRIPTIONS_H

#include "format/framing.h"
#include "format/generated/events.h"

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

/*
 * stap compiles only the functions that a script reaches. Each lists its event in a section, so
 * the trace can describe exactly the events that are recorded. Subsections order the list.
 */
asm(".pushsection .rodata.lket_used, \"a\"; .balign 2; lket_used_first:;"
    ".subsection 2; lket_used_end:; .popsection");
extern const u16 lket_used_first[], lket_used_end[];

#define LKET_USES(id)                                                                              \
	asm volatile(".pushsection .rodata.lket_used, 1, \"a\"; .short %c0; .popsection"           \
		     :                                                                             \
		     : "i"(id))

/* Group 0 has no events. Its ids list the features that a script uses, and so pays for. */
#define LKET_FEATURE_FILTERS LKET_ID(0, 1)
#define LKET_FEATURE_TEXTS LKET_ID(0, 2)
#define LKET_FEATURE_USER_STACKS LKET_ID(0, 3)

static bool lket_is_used(u16 id)
{
	for (const u16 *used = lket_used_first; used < lket_used_end; used++)
		if (*used == id)
			return true;
	return false;
}

#endif
