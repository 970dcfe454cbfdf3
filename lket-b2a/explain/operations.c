/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/operations.h"

/* An operation that only ran is still worth a row if it ran this long. */
#define SLOW_NS 1000000

static void sort_by_time(share_list *shares)
{
	for (size_t i = 1; i < shares->count; i++) {
		struct share moved = shares->items[i];
		size_t at = i;

		for (; at && shares->items[at - 1].ns < moved.ns; at--)
			shares->items[at] = shares->items[at - 1];
		shares->items[at] = moved;
	}
}

static bool is_worth_a_row(const struct operation *operation, const struct tally *time)
{
	if (operation->kind == OPERATION_FAULT || operation->kind == OPERATION_ASYNC ||
	    operation->kind >= OPERATION_COMMAND || time->device ||
	    time->at - time->start >= SLOW_NS)
		return true;
	vector_for_each(share, &time->shares)
		if (blame_activity(share->blame) != ACTIVITY_RUNNING &&
		    (blame_activity(share->blame) != ACTIVITY_UNKNOWN || operation->is_io))
			return true;
	return false;
}

/*
 * That is its present wait, unless it is only the latest moment of a time that went elsewhere. One
 * that is idle at the end is stuck on nothing, and says so.
 */
static struct blame *stuck_on(const struct operation *operation, const struct tally *time)
{
	const struct share *largest = NULL, *present = NULL;

	vector_for_each(share, &time->shares) {
		if (!largest && blame_activity(share->blame) == ACTIVITY_WAITING)
			largest = share;
		if (operation->is_unfinished && share->blame->key == time->last->key)
			present = share;
	}
	if (operation->is_unfinished && (!largest || blame_activity(time->last) == ACTIVITY_IDLE ||
					 (present && present->ns >= STUCK_NS &&
					  blame_activity(time->last) == ACTIVITY_WAITING)))
		return time->last;
	return largest ? largest->blame : time->shares.items->blame;
}

void operations_complete(struct operations *operations, struct task *task,
			 struct operation *operation, struct tally *time)
{
	const struct model *model = operations->evidence->model;
	const span_list *spans = task ? spans_of(model->spans, task) : NULL;

	sort_by_time(&time->shares);
	operation->id = is_worth_a_row(operation, time) ? ++operations->count : 0;
	operation->is_long_in_kernel = tally_long_in_kernel(time);
	operation->start = time->start;
	operation->end = time->at;
	operation->devices[1] = time->device;
	operation->may_have_lost = model->losses->has_lost;
	operation->is_uncertain =
		operation->may_go_on ||
		losses_between(model->losses, SUBJECT_ANY, time->start, time->at).events;
	operation->may_be_several =
		operation->is_uncertain &&
		holes_can_hide_an_end(
			losses_between(model->losses, SUBJECT_SYSCALLS, time->start, time->at));
	operation->user_stack = time->user_stack;
	operation->shares = time->shares.items;
	operation->share_count = time->shares.count;
	operation->steps = time->steps.items;
	operation->step_count = time->steps.count;
	operation->in_sums = time->in_sums;
	if ((operation->is_unfinished || operation->began_before) && time->last)
		operation->stuck_on = stuck_on(operation, time);
	vector_for_each(share, &time->shares)
		if (share->blame->reason->is_deadlock)
			operation->stuck_on = share->blame;
	if (operation->stuck_on)
		operation->kernel_stack =
			map_get(&model->feed->trace->objects.stacks, time->slept_in);
	if (task)
		operation->task.cgroup = task->is.cgroup;
	if (spans && spans->count)
		operation->span_id = spans->items[spans->count - 1]->id;
}

void operations_report(struct operations *operations, struct task *task,
		       struct operation *operation, struct tally *time)
{
	operations_complete(operations, task, operation, time);
	NOTIFY(operations->listener, operation, operation);
	if (operation->span_id && task)
		hook_run(&operations->reported, (&(struct operation_in_thread){ task, operation }));
}
