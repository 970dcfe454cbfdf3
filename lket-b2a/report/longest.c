/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/longest.h"

void kept_operation_destroy(struct kept_operation *kept)
{
	struct operation *operation = &kept->operation;

	for (size_t i = 0; i < operation->share_count + operation->step_count; i++)
		blame_release(kept->shares[i].blame);
	blame_release(operation->stuck_on);
	text_release(operation->path);
	text_release(operation->kernel_stack);
	cgroup_release(operation->task.cgroup);
	text_release(operation->longest_wait.path);
	free(kept);
}

struct kept_operation *keep_operation(const struct operation *operation, uint64_t ns)
{
	size_t count = operation->share_count + operation->step_count;
	struct kept_operation *kept = xcalloc(1, sizeof(*kept) + count * sizeof(*kept->shares));

	kept->ns = ns;
	kept->operation = *operation;
	kept->operation.shares = kept->shares;
	kept->operation.steps = kept->shares + operation->share_count;
	for (size_t i = 0; i < count; i++) {
		kept->shares[i] = i < operation->share_count
					  ? operation->shares[i]
					  : operation->steps[i - operation->share_count];
		blame_hold(kept->shares[i].blame);
	}
	blame_hold(operation->stuck_on);
	text_hold(operation->path);
	text_hold(operation->kernel_stack);
	kept->operation.task.cgroup = cgroup_hold(operation->task.cgroup);
	text_hold(operation->longest_wait.path);
	return kept;
}

void longest_offer(longest_list *longest, const struct operation *operation, uint64_t ns)
{
	if (longest->count == LONGEST_KEPT) {
		if (ns <= longest->items[LONGEST_KEPT - 1]->ns)
			return;
		kept_operation_destroy(longest->items[--longest->count]);
	}
	struct kept_operation *kept = keep_operation(operation, ns);
	size_t at = longest->count;

	vector_push(longest, kept);
	for (; at && longest->items[at - 1]->ns < ns; at--)
		longest->items[at] = longest->items[at - 1];
	longest->items[at] = kept;
}

void longest_free(longest_list *longest)
{
	vector_for_each(kept, longest)
		kept_operation_destroy(*kept);
	free(longest->items);
}
