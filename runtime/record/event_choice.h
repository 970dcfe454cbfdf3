/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events a recording takes: those of -e, and those that its other options need. */
#ifndef LKET_EVENT_CHOICE_H
#define LKET_EVENT_CHOICE_H

#include "format/original_aliases.h"

/* Sets the selection from the items of -e, of which there may be none. */
bool events_select(struct selection *selection, const string_list *items, bool is_light,
		   bool has_trigger, struct error *error);

bool events_show_operations(struct selection *selection);

#endif
