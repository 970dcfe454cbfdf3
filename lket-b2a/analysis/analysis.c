/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/analysis.h"

#include "analysis/async.h"
#include "analysis/bios.h"
#include "analysis/calls.h"
#include "analysis/journal.h"
#include "analysis/operations.h"
#include "analysis/requests.h"
#include "analysis/scheduling.h"
#include "analysis/scsi.h"
#include "analysis/spans.h"

/* The stretches that all threads together may remember, beyond a few each. */
#define HISTORY_ROOM (256 << 10)

static const struct {
	const struct handler *handlers;
	bool only_explains;
} parts[] = {
	{ call_handlers },
	{ bio_handlers },
	{ request_handlers },
	{ scsi_handlers },
	{ scheduling_handlers, true },
	{ journal_handlers, true },
	{ async_handlers, true },
	{ fault_handlers, true },
};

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
		spans_abandon(analysis, thread);
		tally_free(&thread->call_time);
		tally_free(&thread->fault_time);
		history_free(&thread->history, &analysis->history_room);
		text_release(thread->held.blame);
		bio_release(thread->last_ended);
		bio_release(thread->woken_after);
		async_release(thread->submitting);
		journal_destroy(thread->journal);
		free(thread);
		task->analysis = NULL;
	}
	if (task->is.tid)
		NOTIFY(&analysis->listener, task, task);
}

struct analysis *analysis_create(struct trace *trace, const struct listener *listener,
				 span_rule_list *rules)
{
	struct analysis *analysis = NEW(struct analysis);

	analysis->trace = trace;
	analysis->listener = *listener;
	analysis->explains = listener->operation;
	analysis->files = xcalloc(FILE_MEMORY_SLOTS, sizeof(*analysis->files));
	analysis->spans = spans_create(rules);
	analysis->history_room = HISTORY_ROOM;
	trace->tasks.on_forget = forget_task;
	trace->tasks.context = analysis;
	return analysis;
}

static struct binding bind(const struct analysis *analysis, const struct event_type *type)
{
	struct binding binding = { 0 };
	bool is_original = analysis->trace->is_original;

	/* Of the original events, only syscalls say enough to be paired. */
	for (size_t i = 0; i < (is_original ? 1 : ARRAY_SIZE(parts)); i++)
		for (const struct handler *handler = parts[i].handlers; handler->event; handler++)
			if (!strcmp(handler->event, type->name) &&
			    (analysis->explains || !parts[i].only_explains))
				binding.handler = handler;
	for (size_t i = 0; binding.handler && i < MAX_HANDLER_FIELDS; i++) {
		const char *name = binding.handler->fields[i];

		binding.indexes[i] = (uint8_t)(!name || is_original ? NO_FIELD
					       : *name == '$' ? event_type_text(type, name + 1)
							      : event_type_number(type, name));
	}
	return binding;
}

const struct notes *analysis_feed(struct analysis *analysis, struct event *event)
{
	while (analysis->bindings.count <= event->type->index)
		vector_push(&analysis->bindings,
			    bind(analysis, analysis->trace->types.items[analysis->bindings.count]));
	struct binding *binding = &analysis->bindings.items[event->type->index];

	analysis->notes = (struct notes){ 0 };
	if (event->loss)
		losses_add(&analysis->losses, event->loss);
	else if (binding->handler)
		binding->handler->handle(analysis, (struct fields){ event, binding->indexes });
	if (!event->loss && (!binding->has_roles || binding->opens || binding->closes))
		spans_feed(analysis, binding, event);
	return &analysis->notes;
}

void analysis_finish(struct analysis *analysis)
{
	tasks_forget_all(&analysis->trace->tasks);
	forget_task(analysis, &analysis->trace->tasks.no_task);
	spans_finish(analysis);
	scsi_finish(analysis);
	requests_finish(analysis);
	bios_finish(analysis);
	async_finish(analysis);
	NOTIFY(&analysis->listener, unpaired, &analysis->unpaired);
}

void analysis_destroy(struct analysis *analysis)
{
	analysis->listener = (struct listener){ 0 };
	analysis_finish(analysis);
	analysis->trace->tasks.on_forget = NULL;
	map_free(&analysis->executing, NULL);
	map_free(&analysis->stack_kinds, free);
	disks_free(analysis);
	cpus_free(analysis);
	for (size_t i = 0; i < FILE_MEMORY_SLOTS; i++)
		bio_release(analysis->files[i].last_ended);
	free(analysis->files);
	story_free(&analysis->story);
	blames_free(&analysis->blames);
	free(analysis->bindings.items);
	free(analysis);
}
