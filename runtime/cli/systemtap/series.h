/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that staprun makes of one name: NAME_0 and on with -b, NAME_cpu0.0 and on with -S. */
#ifndef LKET_STAP_SERIES_H
#define LKET_STAP_SERIES_H

#include "common/output_place.h"

/* What follows `name` in each of them. */
string_list stap_series_find(const struct output_place *place, const char *name);

/*
 * As earlier_file_keep() does for one file, this gives those of an earlier run the name NAME.old,
 * and those that had it NAME.old.1 and so on. `number` receives the last, or 0.
 */
bool stap_series_keep(const struct output_place *place, unsigned *number, struct error *error);
void stap_series_restore(const struct output_place *place, unsigned number);
void stap_series_tell(const struct output_place *place);

#endif
