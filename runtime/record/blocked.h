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

/*
 * The same, for the start of the recording. It takes no user stacks yet: they are taken when each
 * call returns, or at the end.
 */
void note_what_is_blocked_at_start(struct drain *drain);

/* For a reader that follows the trace live: those notes, then a record that marks them complete. */
void write_checkpoint(struct drain *drain);

#endif
