/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names for tables and columns that every database takes, whatever an event or a field is called.
 */
#ifndef LKET_OUTPUT_SQL_IDENTIFIERS_H
#define LKET_OUTPUT_SQL_IDENTIFIERS_H

#include "common/map.h"

/* With the suffix of an index, a name still fits the 63 bytes of PostgreSQL. */
#define MAX_IDENTIFIER 56

/* Writes an identifier like `wanted` that is not yet in `taken` to `name`, and takes it. */
void take_identifier(char *name, const char *wanted, struct map *taken);
void reserve_identifier(const char *name, struct map *taken);

#endif
