/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/path_shares.h"

/* A blame names only the first and the last hop. This bounds the work for each operation. */
#define MOST_HOPS 64

struct collection {
	struct walker *walker;
	struct story *story;
};

static enum wait_kind judge(void *context, const struct edge *edge)
{
	return operation_follows(edge->wait) ? edge->wait : WAIT_FOR_WORK;
}

static void take(void *context, const struct path_part *part)
{
	struct collection *collection = context;
	struct blame *blame = path_node_blame(&collection->walker->tree, part->leaf);

	collection->story->has_sums |= part->is_sum;
	if (part->end > part->start)
		vector_push(&collection->story->stretches,
			    (struct share){ part->end - part->start, blame_hold(blame), part->requests });
}

void story_add_path(struct story *story, struct walker *walker, struct task *task, uint64_t until,
		    enum path_use use)
{
	size_t first = story->stretches.count;

	if (!story_lacks(story, until))
		return;
	walk_path(walker, &(struct question){ history_of(walker->reader.histories, task), story->at,
					 MIN(until, story->end), use == PATH_OF_SPAN ? NULL : judge, take,
					 &(struct collection){ walker, story }, MOST_HOPS,
					 .may_sum_own_time = use == PATH_BORROWED });
	story->at = MIN(until, story->end);
	for (size_t last = story->stretches.count; first + 1 < last; first++) {
		struct share later = story->stretches.items[first];

		story->stretches.items[first] = story->stretches.items[--last];
		story->stretches.items[last] = later;
	}
}

struct story story_of_other(const struct story *story, struct walker *walker, struct task *task,
			    uint64_t until)
{
	struct story other = { .blames = story->blames };

	story_begin(&other, story->at, MIN(until, story->end));
	story_add_path(&other, walker, task, other.end, PATH_BORROWED);
	return other;
}
