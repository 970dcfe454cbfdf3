/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds and reads a traced binary in another thread, with a timeout, because the file system that
 * holds it may be the one whose hang is being investigated.
 */
#ifndef LKET_BINARY_SEARCH_H
#define LKET_BINARY_SEARCH_H

#include "symbols/binary.h"

/*
 * Like binary_find(), but gives up and sets `*timed_out` if the reading thread uses no CPU time for
 * a whole timeout. The timeout gets shorter as `earlier_timeouts` grows.
 */
struct binary *binary_find_with_timeout(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
					const string_list *folders, size_t earlier_timeouts,
					bool *timed_out);

#endif
