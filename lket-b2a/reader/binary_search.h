/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a traced program, whose file system may be the very one that hangs. */
#ifndef LKET_BINARY_SEARCH_H
#define LKET_BINARY_SEARCH_H

#include "symbols/binary.h"

/*
 * As binary_find(), but it gives up when the reading makes no progress, and then sets
 * `is_unanswered`. The more searches have ended so before, the sooner it does.
 */
struct binary *binary_find_in_time(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
				   const string_list *folders, size_t unanswered_before,
				   bool *is_unanswered);

#endif
