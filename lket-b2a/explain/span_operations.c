/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/span_operations.h"

#include <stdio.h>

/* The explanation of an open span. */
struct span_time {
	struct tally tally;
	struct inner_wait longest_wait;
};

static void on_began(void *context, const struct span_change *change)
{
	struct operations *operations = context;
	struct span_time *time = NEW(struct span_time);

	threads_saw_running(operations->evidence->model->threads, change->event);
	tally_begin(&time->tally, change->span->start);
	change->span->explanation = time;
}

static void on_told(void *context, const struct told_period *told)
{
	struct operations *operations = context;
	const span_list *spans =
		spans_of(operations->evidence->model->spans, told->end->thread->task);

	vector_for_each(span, spans)
		tally_add(&((struct span_time *)(*span)->explanation)->tally, told->story);
}

static void on_inner_operation(void *context, const struct operation_in_thread *inner)
{
	struct operations *operations = context;
	const struct operation *operation = inner->operation;
	const span_list *spans = spans_of(operations->evidence->model->spans, inner->task);

	vector_for_each(span, spans) {
		struct inner_wait *longest =
			&((struct span_time *)(*span)->explanation)->longest_wait;

		if (!operation->id || operation->end - operation->start <= longest->ns)
			continue;
		longest->ns = operation->end - operation->start;
		memcpy(longest->name, operation->name, sizeof(longest->name) - 1);
		text_replace(&longest->path, text_hold(operation->path));
	}
}

/* A span that was handed over is explained by what the thread that ends it was doing. */
static void on_ended(void *context, const struct span_change *change)
{
	struct operations *operations = context;
	const struct span *span = change->span;
	struct span_time *time = span->explanation;

	if (!change->event) {
		NOTIFY(operations->listener, span, span, NULL);
		return;
	}
	struct operation operation = { .kind = OPERATION_SPAN,
				       .event = span->event,
				       .span_id = span->id,
				       .task = span->task,
				       .cpu = span->cpu,
				       .result = span->result,
				       .is_duplicate = true };

	threads_saw_running(operations->evidence->model->threads, change->event);
	if (change->was_handed_over)
		tally_begin(&time->tally, span->start);
	else
		operation.longest_wait = time->longest_wait;
	story_begin(&operations->story, time->tally.at, span->end);
	history_retell(operations->evidence->histories, change->event->task, &operations->story,
		       span->end);
	tally_add(&time->tally, &operations->story);
	snprintf(operation.name, sizeof(operation.name), "%s", span->name->bytes);
	operations_report(operations, NULL, &operation, &time->tally);
	NOTIFY(operations->listener, span, span, &operation);
}

static void on_freed(void *context, struct span *span)
{
	struct span_time *time = span->explanation;

	tally_free(&time->tally);
	text_release(time->longest_wait.path);
	free(time);
}

void span_operations_listen(struct operations *operations)
{
	struct span_hooks *hooks = spans_hooks(operations->evidence->model->spans);

	hook_add(&hooks->began, on_began, operations);
	hook_add(&hooks->ended, on_ended, operations);
	hook_add(&hooks->freed, on_freed, operations);
	hook_add(&operations->accounts->told, on_told, operations);
	hook_add(&operations->reported, on_inner_operation, operations);
}
