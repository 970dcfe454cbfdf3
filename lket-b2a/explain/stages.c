/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/stages.h"

/* Other records go by how many ids earlier they are. */
struct stored_stage {
	uint64_t end;
	uint32_t previous, thread, other, label, unfollowed_label, kind;
};

_Static_assert(sizeof(struct stored_stage) == SPOOL_RECORD_SIZE, "a stage fills a record");

static uint32_t label_of(struct histories *histories, struct blame *blame,
			 const struct stage *stage)
{
	return blame ? label_of_blame(&histories->labels, blame, UINT64_MAX, stage->end) : 0;
}

uint64_t stages_add(struct histories *histories, uint64_t earlier, const struct stage *stage)
{
	struct stored_stage stored = {
		stage->end,
		histories_distance_to(histories, earlier),
		stage->thread,
		stage->kind == STAGE_QUERY ? histories_distance_to(histories, stage->other)
					   : (uint32_t)stage->other,
		label_of(histories, stage->blame, stage),
		label_of(histories, stage->unfollowed, stage),
		stage->kind,
	};

	*(struct stored_stage *)spool_append(&histories->spool) = stored;
	return histories->spool.next_id - 1;
}

static bool get(struct histories *histories, uint64_t id, struct stored_stage *stored)
{
	const struct stored_stage *found = id ? spool_get(&histories->spool, id) : NULL;

	if (found)
		*stored = *found;
	return found;
}

struct stage stages_read(struct histories *histories, uint64_t *cursor, uint64_t time)
{
	struct stored_stage it, before;

	if (!get(histories, *cursor, &it))
		return (struct stage){ STAGE_NONE };
	if (time > it.end)
		return (struct stage){ STAGE_NONE, it.end, time };
	for (; it.previous && it.end >= histories->horizon &&
	       get(histories, *cursor - it.previous, &before);
	     *cursor -= it.previous, it = before)
		if (before.end < time)
			return (struct stage){
				it.kind,
				before.end,
				it.end,
				it.thread,
				it.kind == STAGE_QUERY ? *cursor - it.other : it.other,
				labelled_blame(&histories->labels, it.label),
				labelled_blame(&histories->labels, it.unfollowed_label)
			};
	return (struct stage){ STAGE_NONE };
}
