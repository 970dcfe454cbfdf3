/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SystemTap on this machine, and the kernel that it is to compile for. */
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

#endif
