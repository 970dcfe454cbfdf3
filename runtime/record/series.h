/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbered files, as trace.0001.lket. The numbers go on after those that are there already. */
#ifndef LKET_SERIES_H
#define LKET_SERIES_H

#include <stdint.h>

#include "common/memory.h"

struct series {
	char *stem, *extension;
	uint64_t keep; /* 0 for all */
	uint64_t last;
	VECTOR(uint64_t) numbers; /* of the files that --keep will remove, oldest first */
};

void series_begin(struct series *series, const char *path, uint64_t keep);

/*
 * The next free name, and a temporary one that a glob of the series does not match. The caller
 * frees them.
 */
char *series_next_name(struct series *series);
char *series_hidden_name(const struct series *series);

/* The next file exists now. Removes those that are too many. */
void series_advance(struct series *series);

/* Adds the names of the files in `numbers`. */
void series_list(const struct series *series, string_list *names);
void series_free(struct series *series);

#endif
