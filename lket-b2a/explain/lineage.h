/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes in the histories who started each thread, which program it runs, and how it ended. */
#ifndef LKET_EXPLAIN_LINEAGE_H
#define LKET_EXPLAIN_LINEAGE_H

#include "explain/history.h"

void lineage_listen(struct histories *histories);

/* The thread is ending all of its process. */
void lineage_note_exit_call(struct histories *histories, struct task *task);

/* The thread that ended the process of `last`, or else `last` itself. The others were killed. */
struct history *lineage_exit_caller(struct histories *histories, struct history *last);

/* Of the processes that the task's process has started, the latest that has not ended; or NULL. */
struct history *lineage_living_child(struct histories *histories, const struct task *task);

#endif
