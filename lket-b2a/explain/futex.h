/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wait on a futex whose holder no event names. Every runtime builds its locks, conditions,
 * semaphores and joins from futexes in its own way, so only the wake-ups are relied on.
 */
#ifndef LKET_EXPLAIN_FUTEX_H
#define LKET_EXPLAIN_FUTEX_H

#include "explain/wait.h"

struct futexes *futexes_create(const struct evidence *evidence);
void futexes_destroy(struct futexes *futexes);

/* `lock` is what a wait on it is called. The sleep is left alone if nothing shows who it is for. */
void futexes_explain(struct futexes *futexes, const struct wait *wait, const struct reason *lock);

#endif
