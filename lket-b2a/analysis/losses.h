/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Remembers where events are missing, so that nothing is paired or explained across a hole. */
#ifndef LKET_LOSSES_H
#define LKET_LOSSES_H

#include "reader/trace.h"

/* What an analysis depends on. A loss of one type of event leaves the other subjects whole. */
enum subject {
	SUBJECT_SYSCALLS,
	SUBJECT_BLOCK,
	SUBJECT_SCHEDULING,
	SUBJECT_COUNT,
};

struct losses {
	uint64_t until[SUBJECT_COUNT]; /* the end of the latest hole, or 0 */
};

void losses_add(struct losses *losses, const struct loss *loss);

/* Whether events of the subject may be missing between `since` and the present. */
static inline bool losses_since(const struct losses *losses, enum subject subject, uint64_t since)
{
	return losses->until[subject] && losses->until[subject] >= since;
}

static inline bool any_loss_since(const struct losses *losses, uint64_t since)
{
	return losses_since(losses, SUBJECT_SYSCALLS, since) ||
	       losses_since(losses, SUBJECT_BLOCK, since) ||
	       losses_since(losses, SUBJECT_SCHEDULING, since);
}

#endif
