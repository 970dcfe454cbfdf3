/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A lock that is refused, and tried again after a pause. The pauses are one wait for its holder. */
#ifndef LKET_EXPLAIN_RETRIES_H
#define LKET_EXPLAIN_RETRIES_H

#include "explain/wait.h"

struct retries *retries_create(const struct evidence *evidence);
void retries_destroy(struct retries *retries);

/* Returns whether the sleep is such a pause, and has explained it if so. */
bool retries_explain(struct retries *retries, const struct wait *wait);

#endif
