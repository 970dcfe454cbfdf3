/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the file that the record of a binary names, and adds what only that can tell. */
#ifndef LKET_BUILD_IDS_H
#define LKET_BUILD_IDS_H

#include "events.h"

/* A path by which it can be read, or NULL if it is gone or replaced. The caller frees it. */
char *find_named_binary(const struct lket_binary *record);

/* The id stays zero if there is no such path. */
void fill_build_id(struct lket_binary *record);

#endif
