/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/analysis.h"

#include "analysis/calls.h"

static const struct handler *const handler_lists[] = { call_handlers };

struct thread *thread_create(struct task *task)
{
	struct thread *thread = NEW(struct thread);

	thread->task = task;
	task->analysis = thread;
	return thread;
}

static void forget_task(void *context, struct task *task)
{
	struct analysis *analysis = context;
	struct thread *thread = task->analysis;

	if (thread) {
		calls_abandon(analysis, thread);
		free(thread);
		task->analysis = NULL;
	}
	if (task->is.tid)
		NOTIFY(&analysis->listener, task, task);
}

struct analysis *analysis_create(struct trace *trace, const struct listener *listener)
{
	struct analysis *analysis = NEW(struct analysis);

	analysis->trace = trace;
	analysis->listener = *listener;
	trace->tasks.on_forget = forget_task;
	trace->tasks.context = analysis;
	return analysis;
}

static struct binding bind(const struct event_type *type)
{
	struct binding binding = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(handler_lists); i++)
		for (const struct handler *handler = handler_lists[i]; handler->event; handler++)
			if (!strcmp(handler->event, type->name))
				binding.handler = handler;
	for (size_t i = 0; binding.handler && i < MAX_HANDLER_FIELDS; i++) {
		const char *name = binding.handler->fields[i];

		binding.indexes[i] = (uint8_t)(!name	      ? NO_FIELD
					       : *name == '$' ? event_type_text(type, name + 1)
							      : event_type_number(type, name));
	}
	return binding;
}

const struct notes *analysis_feed(struct analysis *analysis, struct event *event)
{
	while (analysis->bindings.count <= event->type->index)
		vector_push(&analysis->bindings,
			    bind(analysis->trace->types.items[analysis->bindings.count]));
	const struct binding *binding = &analysis->bindings.items[event->type->index];

	analysis->notes = (struct notes){ 0 };
	if (event->loss)
		losses_add(&analysis->losses, event->loss);
	else if (binding->handler)
		binding->handler->handle(analysis, (struct fields){ event, binding->indexes });
	return &analysis->notes;
}

void analysis_finish(struct analysis *analysis)
{
	tasks_forget_all(&analysis->trace->tasks);
	forget_task(analysis, &analysis->trace->tasks.no_task);
}

void analysis_destroy(struct analysis *analysis)
{
	analysis->listener = (struct listener){ 0 };
	analysis_finish(analysis);
	analysis->trace->tasks.on_forget = NULL;
	map_free(&analysis->executing, NULL);
	free(analysis->bindings.items);
	free(analysis);
}
