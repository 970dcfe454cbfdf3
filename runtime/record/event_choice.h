/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events a recording takes: those of -e, and those that its other options need. */
#ifndef LKET_EVENT_CHOICE_H
#define LKET_EVENT_CHOICE_H

#include "record/options.h"

/* Sets the options' selection from the items of -e, of which there may be none. */
bool events_select(struct record_options *options, const string_list *items, struct error *error);

#endif
