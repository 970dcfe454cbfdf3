/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs each syscall's entry with its return. */
#ifndef LKET_CALLS_H
#define LKET_CALLS_H

#include "analysis/state.h"

extern const struct handler call_handlers[];

/* Reports the thread's open call, if any, as one whose return was not seen. */
void calls_abandon(struct analysis *analysis, struct thread *thread);

#endif
