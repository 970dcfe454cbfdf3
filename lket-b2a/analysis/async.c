/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/async.h"

#include <stdio.h>

#include "analysis/io_story.h"
#include "analysis/operations.h"
#include "analysis/scheduling.h"

void async_release(struct async *async)
{
	if (async && !--async->holders)
		free(async);
}

void async_note_end(struct async *async, struct bio *bio)
{
	if (async->is_open)
		bio_replace(&async->last_ended, bio);
}

void async_stop_submitting(struct thread *thread)
{
	async_release(thread->submitting);
	thread->submitting = NULL;
}

static void close_async(struct async *async)
{
	async->is_open = false;
	bio_release(async->last_ended);
	async_release(async);
}

static void abandon(struct analysis *analysis, struct async *async)
{
	if (!async)
		return;
	analysis->unpaired.async++;
	close_async(async);
}

enum {
	IO,
	INTERFACE,
	RESULT = INTERFACE,
	OP,
	FILE_ID
};

static void on_submit(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);
	struct async *async = NEW(struct async);

	*async = (struct async){ .holders = 1,
				 .is_open = true,
				 .start = fields.event->ts,
				 .task = thread->task->is,
				 .cpu = fields.event->cpu,
				 .interface = (uint8_t)field_number(fields, INTERFACE),
				 .op = (uint8_t)field_number(fields, OP),
				 .file = field_number(fields, FILE_ID) };
	scheduling_saw_running(analysis, thread, fields.event);
	async_stop_submitting(thread);
	thread->submitting = async_hold(async);
	abandon(analysis, map_put(&analysis->asyncs, field_number(fields, IO), async));
}

static struct share unchanged(void *context, struct share stretch)
{
	return stretch;
}

/* Once the submitter has turned to other work, its running says nothing about this I/O. */
static struct share without_running(void *analysis, struct share stretch)
{
	if (stretch.cause != CAUSE_RUNNING)
		return stretch;
	return because_unknown(analysis, "the kernel did it in the background");
}

static void retell(struct analysis *analysis, struct task *task, uint64_t until, retelling *change)
{
	struct share forgotten = because_unknown(analysis, "too long ago to be remembered");

	if (task)
		scheduling_retell(analysis, thread_of(task), until, forgotten, change, analysis);
	else
		story_tell(&analysis->story, until, forgotten);
}

static void tell(struct analysis *analysis, const struct async *async, const struct event *end)
{
	struct task *submitter = map_get(&analysis->trace->tasks.by_tid, async->task.tid);
	struct task *finisher =
		end->context == LKET_IN_TASK && end->task->is.tid ? end->task : NULL;
	const struct bio *bio = async->last_ended;
	struct story *story = &analysis->story;

	story_begin(story, async->start, end->ts);
	if (any_loss_since(&analysis->losses, async->start)) {
		story_tell(story, end->ts, because_unknown(analysis, EVENTS_LOST));
	} else if (bio) {
		retell(analysis, submitter, bio->is.start, unchanged);
		io_story_tell(analysis, bio, finisher ? bio->is.end : end->ts);
		retell(analysis, finisher, end->ts, unchanged);
	} else if (finisher) {
		bool did_the_work =
			finisher != submitter || thread_of(finisher)->submitting == async;

		retell(analysis, finisher, end->ts, did_the_work ? unchanged : without_running);
	} else {
		story_tell(story, end->ts,
			   because_unknown(analysis, "its I/O is not in the trace"));
	}
}

static void on_complete(struct analysis *analysis, struct fields fields)
{
	static const char *const interfaces[] = { "io_uring", "aio" };
	static const char *const ops[] = { "other", "read", "write", "fsync" };
	/* The completions of processes that are not traced have no submission. */
	struct async *async = map_remove(&analysis->asyncs, field_number(fields, IO));
	struct tally time = { 0 };

	if (!async)
		return;
	const struct file *file = objects_file(&analysis->trace->objects, async->file);
	struct operation operation = {
		.kind = OPERATION_ASYNC,
		.task = async->task,
		.cpu = async->cpu,
		.path = file ? file->path : NULL,
		.result = *field_value(fields, RESULT),
		.devices = { file ? file->device : 0 },
		.is_io = async->last_ended || (file && is_on_storage(file->type)),
	};

	snprintf(operation.name, sizeof(operation.name), "%s %s",
		 interfaces[async->interface % ARRAY_SIZE(interfaces)],
		 ops[async->op < ARRAY_SIZE(ops) ? async->op : 0]);
	tell(analysis, async, fields.event);
	time.start = time.at = async->start;
	time.device = async->last_ended ? io_story_device(async->last_ended) : 0;
	tally_add(&time, &analysis->story);
	operations_report(analysis, &operation, &time);
	tally_free(&time);
	note_owner(analysis, &async->task);
	analysis->notes.duration = duration_of(async->start, fields.event->ts);
	close_async(async);
}

void async_finish(struct analysis *analysis)
{
	map_for_each(slot, &analysis->asyncs)
		abandon(analysis, slot->value);
	map_free(&analysis->asyncs, NULL);
}

const struct handler async_handlers[] = {
	{ "async.submit", on_submit, { "io", "interface", "op", "file" } },
	{ "async.complete", on_complete, { "io", "ret" } },
	{ 0 },
};
