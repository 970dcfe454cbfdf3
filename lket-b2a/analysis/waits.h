/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explains a sleep when it ends. In order: the place where the thread slept may say why; else the
 * I/O whose end woke it; else the task that woke it, which is followed; else it just slept.
 */
#ifndef LKET_WAITS_H
#define LKET_WAITS_H

#include "analysis/state.h"

/* Tells the whole of `analysis->story`. The last two are ids of stacks, or 0. */
void waits_explain(struct analysis *analysis, struct thread *thread, const struct event *wakeup,
		   uint64_t slept_in, uint64_t woken_by);

#endif
