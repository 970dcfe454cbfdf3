/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of events that may have the original LKET's names in them, such as iosyscall.read. */
#ifndef LKET_ORIGINAL_ALIASES_H
#define LKET_ORIGINAL_ALIASES_H

#include "format/catalog.h"

struct selection {
	bool events[CATALOG_SIZE];
	string_list only[CATALOG_SIZE]; /* the calls or procedures of each; empty for all */
	string_list caveats;
};

/* Fails on an item that selects nothing. Either way, `selection` has to be freed. */
bool selection_make(struct selection *selection, const string_list *patterns, struct error *error);
void selection_free(struct selection *selection);

static inline const string_list *selection_only(const struct selection *selection, uint16_t event)
{
	return &selection->only[catalog_find(event) - catalog];
}

#endif
