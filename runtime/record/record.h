/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a recording until it is time to stop, and tells the user how it goes. */
#ifndef LKET_RECORD_H
#define LKET_RECORD_H

#include "record/storage.h"

/* Is given the complete trace, and the exit status so far. Returns the final one. */
typedef int trace_user(void *context, const struct storage *storage, int status);

/* Returns the exit status. `use` may be NULL, and is not called unless the recording started. */
int record_run(const struct record_options *options, trace_user *use, void *context);

#endif
