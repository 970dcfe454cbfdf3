/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/catalog.h"

#include <string.h>

#include "common/parse.h"
#include "format/generated/event_traits.h"

#define CATALOG_ROW(...) { __VA_ARGS__ },

const struct catalog_event catalog[CATALOG_SIZE] = { LKET_EVENTS(CATALOG_ROW) };

const struct event_traits *catalog_traits(const struct catalog_event *event)
{
	static const struct event_traits traits[CATALOG_SIZE] = { LKET_EVENT_TRAITS(CATALOG_ROW) };

	return &traits[event - catalog];
}

const struct catalog_event *catalog_find(uint16_t id)
{
	for (size_t i = 0; i < CATALOG_SIZE; i++)
		if (catalog[i].id == id)
			return &catalog[i];
	return NULL;
}

const struct catalog_event *catalog_find_described(uint16_t id, const char *name)
{
	for (size_t i = 0; i < CATALOG_SIZE; i++)
		if (!strcmp(catalog[i].name, name) &&
		    (LKET_RESERVES_NAME(catalog[i].id) || catalog[i].id == id))
			return &catalog[i];
	return NULL;
}

bool catalog_select(const char *pattern, bool selected[CATALOG_SIZE], struct error *error)
{
	struct suggestion suggestion = { .typed = pattern };
	bool found = false;

	for (size_t i = 0; i < CATALOG_SIZE; i++)
		if (event_pattern_matches(pattern, catalog[i].name) ||
		    event_pattern_matches(pattern, catalog[i].group))
			found = selected[i] = true;
	for (size_t i = 0; !found && i < CATALOG_SIZE; i++)
		suggestion_offer_event(&suggestion, catalog[i].name);
	return found || fail(error, "there is no event \"%s\"%s", pattern,
			     *suggestion.text ? suggestion.text : "; `lket list` shows them");
}
