/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps an existing file that an output would overwrite. It becomes NAME.old, and an existing
 * NAME.old gets the next number: NAME.old.1, then NAME.old.2 and so on. None is ever removed.
 */
#ifndef LKET_EARLIER_FILES_H
#define LKET_EARLIER_FILES_H

#include "common/output_place.h"

/* A zeroed one stands for no file. */
struct earlier_file {
	struct stat status;
	unsigned number; /* that the former NAME.old has got, or 0 */
	unsigned count;	 /* of all the earlier files */
	off_t bytes;	 /* that they hold */
};

/* NAME.old for the number 0, and else NAME.old.NUMBER. The caller frees it. */
char *earlier_file_name(const struct output_place *place, unsigned number);

/* Moves a regular file of that name out of the way. Leaves the cause of a failure in errno. */
bool earlier_file_keep(const struct output_place *place, struct earlier_file *earlier);
/* Undoes that, once the name is free again. */
void earlier_file_restore(const struct output_place *place, struct earlier_file *earlier);
void earlier_file_tell(const struct output_place *place, const struct earlier_file *earlier);

#endif
