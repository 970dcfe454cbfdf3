/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a recording until it is time to stop, and tells the user how it goes. */
#ifndef LKET_RECORD_H
#define LKET_RECORD_H

#include "record/options.h"

/* Returns the exit status, and adds the files that were written to `files`, which may be NULL. */
int record_run(const struct record_options *options, string_list *files);

#endif
