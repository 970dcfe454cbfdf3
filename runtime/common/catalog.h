/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The built-in events, as a table. */
#ifndef LKET_CATALOG_H
#define LKET_CATALOG_H

#include <stdint.h>

#include "common/memory.h"
#include "common/message.h"
#include "events.h"

struct catalog_event {
	uint16_t id;
	const char *name, *group, *types, *names, *hints, *summary;
};

#define CATALOG_COUNT_ONE(...) +1
#define CATALOG_SIZE (0 LKET_EVENTS(CATALOG_COUNT_ONE))

extern const struct catalog_event catalog[CATALOG_SIZE];

/* Marks the events that the items of an -e list select. Fails on one that selects none. */
bool catalog_select(const string_list *patterns, bool selected[CATALOG_SIZE], struct error *error);

#endif
