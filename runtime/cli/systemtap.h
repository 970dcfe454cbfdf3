/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The SystemTap on this machine, and what it needs to compile for a given kernel.
 *
 * Its runtime is C that is compiled into every module, and falls behind the kernel. Where a known
 * fault is present, we mend a copy of the runtime in the user's cache and point stap at that.
 */
#ifndef LKET_SYSTEMTAP_H
#define LKET_SYSTEMTAP_H

#include "common/memory.h"
#include "common/message.h"

/* What could not be found is NULL. */
struct systemtap {
	char *release;
	char *stap;
	char *runtime;
	char *build;   /* the kernel's build folder */
	char *headers; /* the folder that holds its include/linux */
	char *tapset;  /* ours */
};

/* `release` is as for stap -r, and `runtime` as for stap -R. Both may be NULL. */
void systemtap_find(struct systemtap *systemtap, const char *release, const char *runtime);
void systemtap_free(struct systemtap *systemtap);

/* Adds a few words on each known fault that is present. */
void systemtap_faults(const struct systemtap *systemtap, string_list *faults);

/* Sets `*mended` to the runtime to use, or to NULL if the installed one has no known fault. */
bool systemtap_mend(const struct systemtap *systemtap, char **mended, struct error *error);

/* What KCFLAGS has to hold for stap's own code to compile, or NULL. */
const char *systemtap_compiler_flags(const struct systemtap *systemtap);

#endif
