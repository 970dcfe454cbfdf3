/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/async_operations.h"

#include <stdio.h>

#include "explain/io_explanation.h"
#include "explain/path_shares.h"

static const struct reason in_background = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					     "the kernel did it in the background" };
static const struct reason unseen_io = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					 "its I/O is not in the trace" };
static const struct reason no_completion = {
	CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL, "it asked for no completion, so its end is not known"
};
static const struct reason thread_gone = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					   "too long ago to be remembered" };

/* Its explanation is the last of its bios to end. */
static void on_bio_ended(void *context, const struct bio_change *change)
{
	struct operations *operations = context;
	struct async *async = asyncs_find(operations->evidence->model->asyncs,
					  change->bio->async_id, change->bio->async_serial);

	if (!async)
		return;
	bio_hold(change->bio);
	bio_release(async->explanation);
	async->explanation = change->bio;
}

static void add_submitters_path(struct operations *operations, const struct async *async,
				uint64_t until)
{
	struct task *submitter =
		map_get(&operations->evidence->model->feed->trace->tasks.by_tid, async->task.tid);

	if (submitter)
		explanation_add_path(&operations->explanation, operations->evidence->walker,
				     submitter, until, PATH_BORROWED);
	EXPLAIN(&operations->explanation, until, &thread_gone);
}

/* Once the submitter has turned to other work, its running says nothing about this I/O. */
static void add_path_without_running(struct operations *operations, struct task *task)
{
	struct explanation *explanation = &operations->explanation;
	struct explanation other = explanation_of_other(explanation, operations->evidence->walker,
							task, explanation->end);

	vector_for_each(share, &other.stretches)
		if (blame_cause(share->blame) == CAUSE_RUNNING)
			EXPLAIN(explanation, explanation->at + share->ns, &in_background);
		else
			explanation_add_blame(explanation, explanation->at + share->ns,
					      share->blame, share->requests);
	explanation_free(&other);
}

static void explain_io(struct operations *operations, const struct async_end *end)
{
	const struct evidence *evidence = operations->evidence;
	const struct bio *bio = end->async->explanation;
	struct task *finisher = end->finisher;
	struct explanation *explanation = &operations->explanation;

	if (holes_can_hide_an_end(losses_between(evidence->model->losses, SUBJECT_ANY,
						 explanation->start, explanation->end))) {
		EXPLAIN(explanation, explanation->end,
			reason_for_holes(evidence->model->losses, false));
	} else if (bio) {
		add_submitters_path(operations, end->async, bio->transfer.start);
		io_explanation_add(evidence, explanation, bio,
				   finisher ? bio->transfer.end : explanation->end);
	} else if (!finisher) {
		EXPLAIN(explanation, explanation->end,
			end->may_go_on ? &no_completion : &unseen_io);
	} else if (finisher->is.tid == end->async->task.tid && !end->is_inline) {
		add_path_without_running(operations, finisher);
	}
	if (finisher)
		explanation_add_path(explanation, evidence->walker, finisher, explanation->end,
				     PATH_BORROWED);
}

static void report(struct operations *operations, const struct async *async,
		   struct operation operation)
{
	static const char *const interfaces[] = { "io_uring", "aio" };
	static const char *const ops[] = { "other", "read", "write", "fsync" };
	const struct file *file =
		objects_file(&operations->evidence->model->feed->trace->objects, async->file);
	struct tally time = { async->start, async->start };

	operation.kind = OPERATION_ASYNC;
	operation.task = async->task;
	operation.cpu = async->cpu;
	operation.path = file ? file->path : NULL;
	operation.devices[0] = file ? file_device(file) : 0;
	operation.is_io |= file && file_is_on_storage(file);
	/* One that waits for a socket only borrows what its thread did meanwhile. */
	operation.is_duplicate = !operation.is_io;
	snprintf(operation.name, sizeof(operation.name), "%s %s",
		 interfaces[async->interface % ARRAY_SIZE(interfaces)],
		 ops[async->op < ARRAY_SIZE(ops) ? async->op : 0]);
	tally_add(&time, &operations->explanation);
	operations_report(operations, NULL, &operation, &time);
	tally_free(&time);
}

static void on_ended(void *context, const struct async_end *end)
{
	struct operations *operations = context;
	struct async *async = end->async;

	if (end->time) {
		explanation_begin(&operations->explanation, async->start,
				  MAX(end->time, async->start + end->may_go_on));
		explain_io(operations, end);
		report(operations, async,
		       (struct operation){ .result = end->result,
					   .is_io = async->explanation,
					   .may_go_on = end->may_go_on });
	}
	bio_release(async->explanation);
}

void async_operations_listen(struct operations *operations)
{
	struct model *model = operations->evidence->model;

	hook_add(&model->bios->ended, on_bio_ended, operations);
	hook_add(&model->asyncs->ended, on_ended, operations);
}

void async_operations_report_open(struct operations *operations, uint64_t now)
{
	const struct evidence *evidence = operations->evidence;

	map_for_each(slot, &evidence->in_flight.by_async) {
		const struct pending_io *io = slot->value;
		const struct async *async = asyncs_find(evidence->model->asyncs, io->top->async_id,
							io->top->async_serial);

		if (!async || async->start >= now ||
		    losses_between(evidence->model->losses, SUBJECT_BLOCK, async->start, now)
			    .events)
			continue;
		explanation_begin(&operations->explanation, async->start, now);
		add_submitters_path(operations, async, io->top->transfer.start);
		io_explanation_add_pending(evidence, &operations->explanation, io);
		report(operations, async,
		       (struct operation){ .is_io = true, .is_unfinished = true });
	}
}
