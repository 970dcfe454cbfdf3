/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/spans.h"

#include <stdio.h>
#include <sys/queue.h>

#include "analysis/operations.h"
#include "analysis/scheduling.h"
#include "analysis/span_roles.h"

/* A program may leave a span by an exception, so the oldest have to be given up at some point. */
#define MAX_IN_THREAD 256
#define MAX_OPEN 16384

struct open_span {
	struct span is;
	uint64_t pairing, named_pairing; /* the latter takes in a name that came as a field */
	bool has_key_field;
	uint64_t key;	       /* 0 if it has none */
	bool is_shared;	       /* another thread may end it */
	struct thread *thread; /* NULL once that has let go of it */
	struct tally time;
	struct open_span *older_with_key;
	TAILQ_ENTRY(open_span) by_age;
};

struct spans {
	span_rule_list *rules;
	TAILQ_HEAD(, open_span) open;
	struct map by_key; /* the newest of those that are shared */
	struct map has_partner;
	size_t open_count;
	uint64_t count;
};

struct spans *spans_create(span_rule_list *rules)
{
	struct spans *spans = NEW(struct spans);

	spans->rules = rules;
	TAILQ_INIT(&spans->open);
	return spans;
}

static size_t place_of(const struct open_span *span)
{
	size_t place = span->thread->spans.count - 1;

	while (span->thread->spans.items[place] != span)
		place--;
	return place;
}

static void leave_thread(struct open_span *span)
{
	struct thread *thread = span->thread;

	if (!thread)
		return;
	size_t place = place_of(span);

	memmove(thread->spans.items + place, thread->spans.items + place + 1,
		(--thread->spans.count - place) * sizeof(*thread->spans.items));
	span->thread = NULL;
}

static void unlist_key(struct spans *spans, struct open_span *span)
{
	struct open_span *newer = map_get(&spans->by_key, span->key);

	if (newer == span && span->older_with_key)
		map_put(&spans->by_key, span->key, span->older_with_key);
	else if (newer == span)
		map_remove(&spans->by_key, span->key);
	for (; newer && newer != span; newer = newer->older_with_key)
		if (newer->older_with_key == span)
			newer->older_with_key = span->older_with_key;
}

static void release_texts(struct span *span)
{
	text_release(span->name);
	text_release(span->provider);
	text_release(span->text);
	text_release(span->longest_wait.path);
}

static void destroy(struct spans *spans, struct open_span *span)
{
	leave_thread(span);
	if (span->is_shared)
		unlist_key(spans, span);
	TAILQ_REMOVE(&spans->open, span, by_age);
	spans->open_count--;
	tally_free(&span->time);
	release_texts(&span->is);
	free(span);
}

static bool is_described(struct analysis *analysis, uint64_t pairing, bool opens)
{
	bool found = false;

	vector_for_each(type, &analysis->trace->types) {
		struct span_role *role =
			found ? NULL : span_role_of(*type, analysis->spans->rules, opens);

		found = found || (role && role->pairing == pairing);
		span_role_destroy(role);
	}
	return found;
}

/* An event that merely has such a name, in a trace with no partner for it, is no half span. */
static void report_half(struct analysis *analysis, const struct span *span, uint64_t pairing)
{
	struct spans *spans = analysis->spans;
	uint64_t question = lket_mix(lket_mix(pairing, !span->start), analysis->trace->types.count);
	const char *answer = map_get(&spans->has_partner, question);

	if (!answer) {
		answer = is_described(analysis, pairing, !span->start) ? "yes" : "";
		map_put(&spans->has_partner, question, (char *)answer);
	}
	if (*answer) {
		analysis->unpaired.spans++;
		NOTIFY(&analysis->listener, span, span);
	}
}

static void give_up(struct analysis *analysis, struct open_span *span)
{
	report_half(analysis, &span->is, span->pairing);
	destroy(analysis->spans, span);
}

static void let_go(struct analysis *analysis, struct open_span *span)
{
	if (!span->is_shared) {
		give_up(analysis, span);
		return;
	}
	leave_thread(span);
	tally_free(&span->time);
}

static uint64_t pairing_of(const struct span_role *role, const struct event *event)
{
	const struct value *name = &event->values[role->name_field];

	return name->kind == VALUE_TEXT ? map_text_key(role->pairing, name->text, name->size)
					: role->pairing;
}

/* Without a rule, an id of 0 means none, and an id counts only within its process. */
static uint64_t key_of(const struct span_role *role, const struct event *event)
{
	const struct value *key = &event->values[role->key];
	uint64_t seed = lket_mix(pairing_of(role, event), role->by_rule ? 0 : event->task->is.pid);

	if (!value_is_number(key))
		return key->kind ? map_text_key(seed, key->text, key->size) | 1 : 0;
	return key->number || role->by_rule ? lket_mix(seed, key->number) * 2 + 1 : 0;
}

static struct span span_of(struct spans *spans, const struct span_role *role,
			   const struct event *event)
{
	const struct value *key = &event->values[role->key];
	struct text *name = text_create(event->values[role->name_field]);

	return (struct span){ .id = ++spans->count,
			      .event = event->type->id,
			      .name = name ? name : text_hold(role->name),
			      .provider = text_hold(role->provider),
			      .text = text_create(event->values[role->text]),
			      .task = event->task->is,
			      .cpu = event->cpu,
			      .key = value_is_number(key) && !role->key_is_call
					     ? unsigned_value(key->number)
					     : NULL_VALUE };
}

static void open_span(struct analysis *analysis, const struct span_role *role,
		      const struct event *event)
{
	struct spans *spans = analysis->spans;
	struct thread *thread = thread_of(event->task);
	struct open_span *span = NEW(struct open_span);

	if (thread->spans.count == MAX_IN_THREAD)
		let_go(analysis, thread->spans.items[0]);
	if (spans->open_count == MAX_OPEN)
		give_up(analysis, TAILQ_FIRST(&spans->open));
	span->is = span_of(spans, role, event);
	span->is.start = event->ts;
	span->is.nests = !thread->in_call;
	span->pairing = role->pairing;
	span->named_pairing = pairing_of(role, event);
	span->has_key_field = event->values[role->key].kind;
	span->key = key_of(role, event);
	span->is_shared = span->key && !role->key_is_call;
	if (span->is_shared)
		span->older_with_key = map_put(&spans->by_key, span->key, span);
	if (analysis->explains)
		operations_begin(analysis, thread, &span->time, event);
	span->thread = thread;
	vector_push(&thread->spans, span);
	TAILQ_INSERT_TAIL(&spans->open, span, by_age);
	spans->open_count++;
}

/* The newest that fits: in this thread, or else in this process, or else anywhere. */
static struct open_span *find_open(struct spans *spans, const struct span_role *role,
				   const struct event *event)
{
	const struct thread *thread = thread_of(event->task);
	uint64_t key = key_of(role, event), pairing = pairing_of(role, event);

	for (size_t i = thread->spans.count; i--;) {
		struct open_span *span = thread->spans.items[i];

		if (span->named_pairing == pairing &&
		    (span->key == key || !event->values[role->key].kind || !span->has_key_field))
			return span;
	}
	struct open_span *newest = key ? map_get(&spans->by_key, key) : NULL;

	for (struct open_span *span = newest; span; span = span->older_with_key)
		if (span->is.task.pid == event->task->is.pid)
			return span;
	return newest;
}

static struct share unchanged(void *context, struct share stretch)
{
	return stretch;
}

/* A span that was handed over is explained by what the thread that ends it was doing. */
static void explain(struct analysis *analysis, struct open_span *span, struct thread *thread,
		    struct operation *operation)
{
	const struct span *is = &span->is;
	struct story *story = &analysis->story;

	if (span->thread != thread) {
		tally_clear(&span->time);
		span->time.start = span->time.at = is->start;
	}
	story_begin(story, span->time.at, is->end);
	scheduling_retell(analysis, thread, is->end,
			  because_unknown(analysis, "what its last thread did then is not known"),
			  unchanged, NULL);
	tally_add(&span->time, story);
	*operation = (struct operation){ .kind = OPERATION_SPAN,
					 .event = is->event,
					 .span_id = is->id,
					 .task = is->task,
					 .cpu = is->cpu,
					 .result = is->result };
	snprintf(operation->name, sizeof(operation->name), "%s", is->name->bytes);
	operations_report(analysis, operation, &span->time);
}

static void complete(struct analysis *analysis, struct open_span *span, const struct event *event)
{
	struct thread *thread = thread_of(event->task);
	size_t place = span->thread == thread ? place_of(span) : 0;
	struct span *is = &span->is;
	struct operation operation;

	is->nests &= span->thread == thread && place + 1 == thread->spans.count && !thread->in_call;
	is->depth = (uint32_t)place;
	is->parent_id = place ? thread->spans.items[place - 1]->is.id : 0;
	if (span->thread != thread)
		is->longest_wait.ns = 0;
	if (analysis->explains) {
		scheduling_saw_running(analysis, thread, event);
		explain(analysis, span, thread, &operation);
		is->operation = &operation;
	}
	analysis->notes.duration = duration_of(is->start, is->end);
	NOTIFY(&analysis->listener, span, is);
	destroy(analysis->spans, span);
}

static void close_span(struct analysis *analysis, const struct span_role *role,
		       const struct event *event)
{
	struct open_span *span = find_open(analysis->spans, role, event);
	struct span half;

	/* Across a hole, this may be the end of a later span of the same name. */
	if (span && (losses_since(&analysis->losses, SUBJECT_SYSCALLS, span->is.start) ||
		     event->ts < span->is.start)) {
		give_up(analysis, span);
		span = NULL;
	}
	if (!span)
		half = span_of(analysis->spans, role, event);
	struct span *is = span ? &span->is : &half;

	is->end = event->ts;
	is->end_tid = event->task->is.tid;
	if (value_is_number(&event->values[role->result]))
		is->result = signed_value((int64_t)event->values[role->result].number);
	if (span) {
		complete(analysis, span, event);
	} else {
		report_half(analysis, &half, role->pairing);
		release_texts(&half);
	}
}

void spans_feed(struct analysis *analysis, struct binding *binding, struct event *event)
{
	if (!binding->has_roles) {
		binding->has_roles = true;
		binding->opens = span_role_of(event->type, analysis->spans->rules, true);
		binding->closes = span_role_of(event->type, analysis->spans->rules, false);
	}
	if (binding->closes)
		close_span(analysis, binding->closes, event);
	if (binding->opens)
		open_span(analysis, binding->opens, event);
}

void spans_add_story(struct thread *thread, const struct story *story)
{
	vector_for_each(span, &thread->spans)
		tally_add(&(*span)->time, story);
}

void spans_add_operation(struct thread *thread, const struct operation *operation)
{
	vector_for_each(span, &thread->spans) {
		__typeof__((*span)->is.longest_wait) *longest = &(*span)->is.longest_wait;

		if (operation->devices[1])
			(*span)->time.device = operation->devices[1];
		if (!operation->id || operation->end - operation->start <= longest->ns)
			continue;
		longest->ns = operation->end - operation->start;
		memcpy(longest->name, operation->name, sizeof(longest->name) - 1);
		text_replace(&longest->path, text_hold(operation->path));
	}
}

uint64_t spans_innermost(const struct thread *thread)
{
	return thread->spans.count ? thread->spans.items[thread->spans.count - 1]->is.id : 0;
}

void spans_abandon(struct analysis *analysis, struct thread *thread)
{
	vector_for_each(span, &thread->spans) {
		(*span)->thread = NULL;
		let_go(analysis, *span);
	}
	free(thread->spans.items);
}

void spans_finish(struct analysis *analysis)
{
	if (!analysis->spans)
		return;
	for (struct open_span *span = TAILQ_FIRST(&analysis->spans->open), *next; span;
	     span = next) {
		next = TAILQ_NEXT(span, by_age);
		give_up(analysis, span);
	}
	vector_for_each(binding, &analysis->bindings) {
		span_role_destroy(binding->opens);
		span_role_destroy(binding->closes);
	}
	map_free(&analysis->spans->by_key, NULL);
	map_free(&analysis->spans->has_partner, NULL);
	free(analysis->spans);
	analysis->spans = NULL;
}
