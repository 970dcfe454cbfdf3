/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/identifiers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static uint64_t name_key(const char *name)
{
	return map_text_key(0, name, strlen(name));
}

void reserve_identifier(const char *name, struct map *taken)
{
	map_put(taken, name_key(name), taken);
}

void take_identifier(char *name, const char *wanted, struct map *taken)
{
	enum {
		SUFFIX_ROOM = 6
	};
	size_t size = 0;

	/* SQLite and PostgreSQL keep names that begin so for themselves. */
	if (!isalpha((unsigned char)*wanted) || !strncasecmp(wanted, "sqlite", 6) ||
	    !fnmatch("pg[!a-z0-9]*", wanted, FNM_CASEFOLD))
		size = (size_t)sprintf(name, "x_");
	for (; *wanted && size < MAX_IDENTIFIER - SUFFIX_ROOM; wanted++)
		name[size++] = isalnum((unsigned char)*wanted) ? (char)tolower(*wanted) : '_';
	name[size] = '\0';
	for (unsigned number = 2; map_put(taken, name_key(name), taken); number++)
		snprintf(name + size, SUFFIX_ROOM, "_%u", number % 10000);
}
