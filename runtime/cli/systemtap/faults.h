/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SystemTap's known faults, which tapset/workarounds/faults.txt lists and explains. */
#ifndef LKET_FAULTS_H
#define LKET_FAULTS_H

#include "cli/systemtap/edited_copy.h"
#include "cli/systemtap/installation.h"

/* The members that a fault's entry does not give are NULL. */
struct fault {
	const char *description;
	const char *header, *header_text, *stap_text, *staprun_version;
	edit_list edits;
	const char *compiler_flags, *advice;
};

struct faults {
	char *text; /* of the file, which the strings point into */
	VECTOR(struct fault) present;
};

/* `stap_says` is the output of stap -V, or NULL to pass over the faults of staprun. */
struct faults faults_find(const struct systemtap *systemtap, const char *stap_says);
void faults_free(struct faults *faults);

#endif
