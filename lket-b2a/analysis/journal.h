/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Journal commits, and whose data they write out. */
#ifndef LKET_JOURNAL_H
#define LKET_JOURNAL_H

#include "analysis/bios.h"

extern const struct handler journal_handlers[];

void journal_destroy(struct journal *journal);

/* A bio that the journal's thread has submitted. */
void journal_note_write(struct analysis *analysis, struct journal *journal, const struct bio *bio);

/* What to blame for the sleeper's wait. `waker` may be NULL, or no journal's thread. */
struct text *journal_blame(struct analysis *analysis, const struct thread *waker,
			   const struct thread *sleeper);

#endif
