/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Patched copies of folders, kept in the user's cache. The originals stay as they are. */
#ifndef LKET_EDITED_COPY_H
#define LKET_EDITED_COPY_H

#include "common/memory.h"
#include "common/message.h"

struct edit {
	const char *file, *old, *new;
};

typedef VECTOR(struct edit) edit_list;

/* Returns the copy's path, the same for the same input, or NULL. `kind` begins its name. */
char *edited_copy(const char *folder, const edit_list *edits, const char *kind,
		  struct error *error);

#endif
