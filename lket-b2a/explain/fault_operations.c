/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/fault_operations.h"

#include "explain/memory.h"

/* Swap in memory needs no sleep, and a short sleep has no stack. But only swap makes such a fault
 * major. */
static void put_down_to_swap(struct blames *blames, struct tally *time)
{
	share_list *lists[] = { &time->shares, &time->steps };

	vector_for_each(share, &time->shares)
		if (blame_cause(share->blame) == CAUSE_MEMORY)
			return;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		vector_for_each(share, lists[i])
			if (blame_cause(share->blame) == CAUSE_RUNNING ||
			    causes[blame_cause(share->blame)].is_storage)
				share_wrap(share, blames, (struct blame_spec){ &swap_in });
}

/* Inside a syscall, the time is that call's. */
void report_fault(struct operations *operations, const struct event *event, uint64_t file_id,
		  struct tally *time, bool is_major)
{
	const struct model *model = operations->evidence->model;
	const struct file *file = objects_file(&model->feed->trace->objects, file_id);
	bool in_call = call_of(model->calls, event->task);
	struct operation operation = { .kind = OPERATION_FAULT,
				       .name = "major fault",
				       .task = event->task->is,
				       .cpu = event->cpu,
				       .path = file ? file->path : NULL,
				       .devices = { file ? file_device(file) : 0 },
				       .is_io = !in_call,
				       .is_duplicate = in_call };

	if (!file_id && is_major)
		put_down_to_swap(operations->evidence->blames, time);
	operations_report(operations, event->task, &operation, time);
	model->feed->notes.duration = duration_of(time->start, event->ts);
}
