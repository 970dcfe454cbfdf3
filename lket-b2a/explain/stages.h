/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A request's time as a list of stages, each of which says where its path is then: in a thread that
 * works on it, behind a thread that does not, or in another request. The lists are in the spool,
 * from the latest stage back, and the walk follows them.
 */
#ifndef LKET_EXPLAIN_STAGES_H
#define LKET_EXPLAIN_STAGES_H

#include "explain/history.h"

enum stage_kind {
	STAGE_NONE,   /* the time before the request */
	STAGE_OWN,    /* the thread works on it */
	STAGE_WAIT,   /* it waits for what the blame says, which is not followed */
	STAGE_BEHIND, /* it waits for the other thread, whose work is not its own */
	STAGE_QUERY,  /* it waits for the other list of stages */
	STAGE_REMOTE, /* it is on another machine, and the other is the number of its chain */
};

struct stage {
	enum stage_kind kind;
	uint64_t start, end;
	uint32_t thread; /* by serial */
	uint64_t other;
	struct blame *blame;
	struct blame *unfollowed; /* for a query; NULL if that is the same */
};

/* Returns the id of the list that is `earlier`, which may be 0, and then the stage up to its end.
 */
uint64_t stages_add(struct histories *histories, uint64_t earlier, const struct stage *stage);

/*
 * The stage that has the moment just before `time`. It has no kind outside the list, and if that is
 * forgotten. `*cursor` begins as the id of the list, and is moved back.
 */
struct stage stages_read(struct histories *histories, uint64_t *cursor, uint64_t time);

#endif
