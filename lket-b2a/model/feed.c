/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/feed.h"

#include <stdalign.h>

#include "format/catalog.h"

struct subscriber {
	struct subscription subscription;
	void *context;
};

/* How one type of event of this trace is handed out. */
struct binding {
	VECTOR(struct subscriber) subscribers;
	uint8_t *indexes; /* NULL if it has no subscribers */
	bool is_passed_over;
};

#define CATALOG_ROW(...) { __VA_ARGS__ },
static const struct catalog_event control_records[] = { LKET_CONTROL_EVENTS(CATALOG_ROW) };

static void forget_task(void *context, struct task *task)
{
	struct feed *feed = context;

	hook_run(&feed->task_ending, task);
	if (task->analysis)
		hook_run(&feed->task_freed, task);
	free(task->analysis);
	task->analysis = NULL;
}

struct feed *feed_create(struct trace *trace)
{
	struct feed *feed = NEW(struct feed);

	feed->trace = trace;
	feed->since = feed->now = trace->started;
	trace->tasks.on_forget = forget_task;
	trace->tasks.context = feed;
	return feed;
}

void feed_destroy(struct feed *feed)
{
	feed->trace->tasks.on_forget = NULL;
	vector_for_each(binding, &feed->bindings) {
		free(binding->subscribers.items);
		free(binding->indexes);
	}
	free(feed->bindings.items);
	free(feed->subscribers.items);
	free(feed->any_event.items);
	free(feed->lost.items);
	free(feed->task_ending.items);
	free(feed->task_freed.items);
	free(feed);
}

void feed_subscribe(struct feed *feed, const struct subscription *list, void *context)
{
	for (; list && list->handle; list++)
		vector_push(&feed->subscribers, (struct subscriber){ *list, context });
}

size_t feed_reserve_in_tasks(struct feed *feed, size_t size)
{
	size_t offset = feed->task_size;

	feed->task_size += (size + alignof(uint64_t) - 1) / alignof(uint64_t) * alignof(uint64_t);
	return offset;
}

static const struct catalog_event *declaration_of(const struct event_type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(control_records); i++)
		if (control_records[i].id == type->id)
			return &control_records[i];
	return catalog_find_described(type->id, type->name);
}

/* A field counts only if it holds what the catalogue says, a number or a text. */
static uint8_t *find_fields(const struct catalog_event *declared, const struct event_type *type,
			    bool is_original)
{
#define SPELL_FIELD(name) #name,
	static const char *const names[FIELD_NAMES] = { LKET_FIELD_NAMES(SPELL_FIELD) };
	struct error error = { 0 };
	struct event_type *ours = event_type_create(
		declared->id, declared->name,
		(struct field_lists){ declared->types, declared->names, declared->hints }, &error);
	uint8_t *indexes = xcalloc(FIELD_NAMES, sizeof(*indexes));

	for (size_t i = 0; i < FIELD_NAMES; i++) {
		if (event_type_field(ours, names[i]) == NO_FIELD)
			indexes[i] = NOT_IN_CATALOG;
		else if (is_original)
			indexes[i] = NO_FIELD;
		else if (event_type_text(ours, names[i]) != NO_FIELD)
			indexes[i] = (uint8_t)event_type_text(type, names[i]);
		else
			indexes[i] = (uint8_t)event_type_number(type, names[i]);
	}
	event_type_destroy(ours);
	return indexes;
}

static struct binding bind(const struct feed *feed, const struct event_type *type)
{
	const struct catalog_event *declared = declaration_of(type);
	bool is_original = feed->trace->is_original;
	struct binding binding = { 0 };

	vector_for_each(subscriber, &feed->subscribers)
		if (declared && subscriber->subscription.event == declared->id &&
		    (!is_original || subscriber->subscription.takes_original) &&
		    (!subscriber->subscription.only_with ||
		     is_recorded(feed, subscriber->subscription.only_with)))
			vector_push(&binding.subscribers, *subscriber);
	if (declared && binding.subscribers.count)
		binding.indexes = find_fields(declared, type, is_original);
	return binding;
}

/* SystemTap arms its probes well after the trace has begun, and stops them well before it ends. */
static bool outlasts_its_probes(const struct trace *trace)
{
	return trace->recorder && !strcmp(trace->recorder, "tapset");
}

/* Nothing is known of the time in which a script has stopped the recording. */
static void follow_pause(struct feed *feed, const struct event *event)
{
	bool is_stopped = event->values[0].number;
	uint64_t at = event->values[1].number;

	/* Notes are repeated, and two may swap: each has the time of its body's event. */
	if (at <= feed->switched_at)
		return;
	if (!is_stopped && feed->is_live && at > feed->since) {
		uint64_t until = MIN(at, event->ts);
		struct loss hole = { .is_pause = true,
				     .cpu = LKET_NO_CPU,
				     .since = MIN(feed->is_stopped ? feed->switched_at : feed->now,
						  until),
				     .until = until };

		hook_run(&feed->lost, &hole);
	}
	feed->is_stopped = is_stopped;
	feed->switched_at = at;
}

void feed_pass_over(struct feed *feed, const struct event_type *type)
{
	feed->bindings.items[type->index].is_passed_over = true;
}

void feed_event(struct feed *feed, const struct event *event)
{
	while (feed->bindings.count <= event->type->index)
		vector_push(&feed->bindings,
			    bind(feed, feed->trace->types.items[feed->bindings.count]));
	const struct binding *binding = &feed->bindings.items[event->type->index];

	feed->notes = (struct notes){ 0 };
	if (event->loss) {
		hook_run(&feed->lost, event->loss);
		return;
	}
	if (event->type->id == LKET_ID_PAUSED) {
		follow_pause(feed, event);
		return;
	}
	/* Notes and text go on, and must not make a call that was open then look stuck. */
	if (feed->is_stopped && type_is_control(event->type))
		return;
	if (!feed->is_live && event->type->id != LKET_ID_PROCESS_SNAPSHOT) {
		feed->is_live = true;
		feed->since = outlasts_its_probes(feed->trace)
				      ? event->ts
				      : MIN(feed->trace->started, event->ts);
	}
	if (!event->is_note)
		feed->now = MAX(feed->now, event->ts);
	vector_for_each(subscriber, &binding->subscribers)
		subscriber->subscription.handle(subscriber->context,
						(struct fields){ event, binding->indexes });
	if (!event->is_note && !binding->is_passed_over)
		hook_run(&feed->any_event, event);
}

uint64_t feed_end(const struct feed *feed)
{
	const struct trace *trace = feed->trace;

	if (trace->cut_at)
		return trace->cut_at - 1;
	return outlasts_its_probes(trace) || feed->is_stopped ? feed->now : trace->latest;
}

void feed_finish(struct feed *feed)
{
	tasks_forget_all(&feed->trace->tasks);
	forget_task(feed, &feed->trace->tasks.no_task);
}
