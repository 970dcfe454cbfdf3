/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the files that a probe names, and the libraries that those load. */
#ifndef LKET_LIBRARIES_H
#define LKET_LIBRARIES_H

#include <sys/types.h>

#include "probes/request.h"
#include "symbols/binary.h"

struct binaries {
	VECTOR(struct binary *) all;
	VECTOR(size_t) found_for; /* for each, the index in `pids` of its process */
	size_t named;		  /* how many the pattern names; the rest are libraries */
};

/*
 * `pattern` is a path or a glob, or the bare name of a program or a library. If there are `pids`,
 * it is resolved as each of those processes sees it.
 */
bool binaries_find(struct binaries *binaries, const char *pattern, const number_list *pids,
		   struct error *error);
void binaries_free(struct binaries *binaries);

/* Equal for paths that lead to the same inode, and so share their uprobes. */
uint64_t file_key(const struct binary *binary);

#endif
