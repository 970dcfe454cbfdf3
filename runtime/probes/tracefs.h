/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's tracing file system, whether or not it is mounted. */
#ifndef LKET_TRACEFS_H
#define LKET_TRACEFS_H

#include "common/message.h"

/* Returns a path to it that holds while this process runs, or NULL. */
const char *tracefs_folder(struct error *error);

#endif
