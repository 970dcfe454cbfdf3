/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notes what is blocked at this moment: threads, with their calls and stacks, and devices. Events
 * show only changes, so a thread that hangs from before the start until after the end has none.
 */
#ifndef LKET_BLOCKED_H
#define LKET_BLOCKED_H

#include "record/drain.h"

/* The notes on threads go through the rings, which must be open. A failure is only a warning. */
void note_what_is_blocked(struct drain *drain);

#endif
