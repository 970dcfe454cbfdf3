/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose data has lately been written to each file system, for commits that have no events. */
#ifndef LKET_EXPLAIN_WRITERS_H
#define LKET_EXPLAIN_WRITERS_H

#include "model/model.h"

struct writers *writers_create(struct model *model);
void writers_destroy(struct writers *writers);

/*
 * For a commit that a call from `since` waits for: the process that has three quarters of the bytes
 * that are being written, or have been during the last few calls that waited for one. NULL if none
 * has.
 */
const struct identity *writers_main(struct writers *writers, uint32_t file_system, uint64_t since);

#endif
