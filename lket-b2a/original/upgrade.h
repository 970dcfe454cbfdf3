/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a trace of the original LKET into one of today's format, in a temporary file. */
#ifndef LKET_UPGRADE_H
#define LKET_UPGRADE_H

#include "reader/source.h"

/* These look at the first bytes. Only one of an original trace's files has its header. */
bool has_original_header(const struct source *source);
bool is_current_format(const struct source *source);

/* Reads all the files of one trace. Returns a file of today's format, or NULL. */
struct source *upgrade_original(const source_list *sources, string_list *warnings,
				struct error *error);

#endif
