/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/span_operations.h"

#include <stdio.h>

#include "explain/path_shares.h"

/* All that an open span needs to remember is its longest wait. */
static void on_began(void *context, const struct span_change *change)
{
	struct operations *operations = context;

	threads_saw_running(operations->evidence->model->threads, change->event);
	change->span->explanation = NEW(struct inner_wait);
}

static void on_inner_operation(void *context, const struct operation_in_thread *inner)
{
	struct operations *operations = context;
	const struct operation *operation = inner->operation;
	const span_list *spans = spans_of(operations->evidence->model->spans, inner->task);

	vector_for_each(span, spans) {
		struct inner_wait *longest = (*span)->explanation;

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
	if (!change->was_handed_over)
		operation.longest_wait = *(struct inner_wait *)span->explanation;
	struct tally time = { span->start, span->start };

	explanation_begin(&operations->explanation, span->start, span->end);
	explanation_add_path(&operations->explanation, operations->evidence->walker,
			     change->event->task, span->end, PATH_OF_SPAN);
	tally_add(&time, &operations->explanation);
	snprintf(operation.name, sizeof(operation.name), "%s", span->name->bytes);
	operations_report(operations, NULL, &operation, &time);
	NOTIFY(operations->listener, span, span, &operation);
	tally_free(&time);
}

static void on_freed(void *context, struct span *span)
{
	text_release(((struct inner_wait *)span->explanation)->path);
	free(span->explanation);
}

void span_operations_listen(struct operations *operations)
{
	struct span_hooks *hooks = spans_hooks(operations->evidence->model->spans);

	hook_add(&hooks->began, on_began, operations);
	hook_add(&hooks->ended, on_ended, operations);
	hook_add(&hooks->freed, on_freed, operations);
	hook_add(&operations->reported, on_inner_operation, operations);
}
