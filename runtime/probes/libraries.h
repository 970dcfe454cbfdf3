/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the files that a probe names, and the libraries that those load. */
#ifndef LKET_LIBRARIES_H
#define LKET_LIBRARIES_H

#include <sys/types.h>

#include "probes/request.h"
#include "symbols/binary.h"

struct binaries {
	VECTOR(struct binary *) all;
	VECTOR(size_t) found_for; /* of each, the place of its process in the list of pids */
	size_t named;		  /* the first ones; the rest are their libraries */
};

/*
 * `pattern` is a path or a glob, or the bare name of a program or a library. It means what each of
 * the processes takes it for, if there are any.
 */
bool binaries_find(struct binaries *binaries, const char *pattern, const number_list *pids,
		   struct error *error);
void binaries_free(struct binaries *binaries);

/* Equal for files that are one to the kernel, and so share their probes. */
uint64_t file_key(const struct binary *binary);

#endif
