/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The built-in events, as a table. */
#ifndef LKET_CATALOG_H
#define LKET_CATALOG_H

#include <stdint.h>

#include "common/memory.h"
#include "common/message.h"
#include "format/generated/events.h"

struct catalog_event {
	uint16_t id;
	const char *name, *group, *types, *names, *hints, *summary;
};

#define CATALOG_COUNT_ONE(...) +1
#define CATALOG_SIZE (0 LKET_EVENTS(CATALOG_COUNT_ONE))

extern const struct catalog_event catalog[CATALOG_SIZE];

/* Which analyses become unreliable where an event is lost. The others are not affected. */
enum subject {
	SUBJECT_NONE = 0,
	SUBJECT_SYSCALLS = 1,
	SUBJECT_BLOCK = 2,
	SUBJECT_SCHEDULING = 4,
	SUBJECT_ANY = 7,
};

/* The top of events.toml explains these. */
struct event_traits {
	const char *module;
	bool is_default;
	enum subject subject;
	const char *hides;
};

const struct event_traits *catalog_traits(const struct catalog_event *event);

/* NULL if there is no such event. */
const struct catalog_event *catalog_find(uint16_t id);

/* The same for a type that a trace describes. */
const struct catalog_event *catalog_find_described(uint16_t id, const char *name);

/* Marks the events that an item of an -e list selects. Fails if it selects none. */
bool catalog_select(const char *pattern, bool selected[CATALOG_SIZE], struct error *error);

#endif
