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

/* The same as the recording starts, when user stacks can wait for a call's return or the end. */
void note_what_is_blocked_at_start(struct drain *drain);

/* For a reader that follows the trace live: those notes, and a record that says they are whole. */
void write_checkpoint(struct drain *drain);

#endif
