/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/path_shares.h"

/* A blame names only the first and the last hop. This bounds the work for each operation. */
#define MOST_HOPS 64

struct collection {
	struct walker *walker;
	struct explanation *explanation;
};

static enum wait_kind judge(void *context, const struct edge *edge)
{
	return operation_follows(edge->wait) ? edge->wait : WAIT_FOR_WORK;
}

static void take(void *context, const struct path_part *part)
{
	struct collection *collection = context;
	struct blame *blame = path_node_blame(&collection->walker->tree, part->leaf);

	collection->explanation->has_sums |= part->is_sum;
	if (part->end > part->start)
		vector_push(&collection->explanation->stretches,
			    (struct share){ part->end - part->start, blame_hold(blame),
					    part->requests });
}

static void add_walk(struct explanation *explanation, struct walker *walker,
		     struct question question)
{
	size_t first = explanation->stretches.count;

	if (!explanation_lacks(explanation, question.until))
		return;
	question.since = explanation->at;
	question.until = MIN(question.until, explanation->end);
	question.take = take;
	question.context = &(struct collection){ walker, explanation };
	question.most_hops = MOST_HOPS;
	walk_path(walker, &question);
	explanation->at = question.until;
	for (size_t last = explanation->stretches.count; first + 1 < last; first++) {
		struct share later = explanation->stretches.items[first];

		explanation->stretches.items[first] = explanation->stretches.items[--last];
		explanation->stretches.items[last] = later;
	}
}

void explanation_add_path(struct explanation *explanation, struct walker *walker, struct task *task,
			  uint64_t until, enum path_use use)
{
	add_walk(explanation, walker,
		 (struct question){ history_of(walker->reader.histories, task), .until = until,
				    .judge = use == PATH_OF_SPAN ? NULL : judge,
				    .may_sum_own_time = use == PATH_BORROWED });
}

void explanation_add_request(struct explanation *explanation, struct walker *walker,
			     struct history *server, uint64_t stages)
{
	add_walk(explanation, walker,
		 (struct question){ server, .until = explanation->end, .stages = stages });
}

struct explanation explanation_of_other(const struct explanation *explanation,
					struct walker *walker, struct task *task, uint64_t until)
{
	struct explanation other = { .blames = explanation->blames };

	explanation_begin(&other, explanation->at, MIN(until, explanation->end));
	explanation_add_path(&other, walker, task, other.end, PATH_BORROWED);
	return other;
}
