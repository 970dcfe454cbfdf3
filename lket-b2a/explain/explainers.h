/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the explainers of the table of causes. */
#ifndef LKET_EXPLAIN_EXPLAINERS_H
#define LKET_EXPLAIN_EXPLAINERS_H

#include "explain/wait.h"

struct explainers *explainers_create(const struct evidence *evidence);
void explainers_destroy(struct explainers *explainers);

/* Fills in all of the explanation, which is of the thread's present sleep. `wakeup` may be NULL. */
void explainers_ask(struct explainers *explainers, const struct thread *thread,
		    const struct wakeup *wakeup, struct explanation *explanation);

#endif
