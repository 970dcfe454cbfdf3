/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event under the name, and with the fields, that the kernel views of Trace Compass expect. */
#ifndef LKET_CTF_NAMES_H
#define LKET_CTF_NAMES_H

#include "reader/present.h"

#define MAX_COMPASS_FIELDS 7

struct ctf_field {
	const char *name;
	struct value value;
	bool is_hex;
};

struct ctf_event {
	char name[LKET_MAX_NAME + 16];
	size_t count;
	struct ctf_field fields[MAX_COMPASS_FIELDS + MAX_VALUES + 1];
	struct scratch scratch[MAX_VALUES];
};

/* How the events of one type are renamed. */
struct ctf_naming {
	const struct renaming *renaming; /* NULL if they are not */
	uint8_t sources[MAX_COMPASS_FIELDS];
	bool replaced[MAX_VALUES];
};

struct ctf_naming ctf_naming_of(const struct trace *trace, const struct event_type *type);
void ctf_rename(struct trace *trace, const struct ctf_naming *naming, const struct event *event,
		struct ctf_event *renamed);

#endif
