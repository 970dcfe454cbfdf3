/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/spans.h"

#include <sys/queue.h>

/* A program may leave a span by an exception, so the oldest have to be given up at some point. */
#define MAX_IN_THREAD 256
#define MAX_OPEN 16384

struct open_span {
	struct span span;		 /* first, so that either can stand for the other */
	uint64_t pairing, named_pairing; /* the latter takes in a name that came as a field */
	bool has_key_field;
	uint64_t key; /* 0 if it has none */
	bool is_call;
	bool is_shared;	      /* another thread may end it */
	span_list *in_thread; /* NULL once its thread has let go of it */
	struct open_span *older_with_key;
	TAILQ_ENTRY(open_span) by_age;
};

/* What one type of event does for spans. */
struct roles {
	bool are_known;
	struct span_role *opens, *closes;
};

struct spans {
	struct span_hooks hooks;
	struct feed *feed;
	const struct losses *losses;
	struct calls *calls;
	span_rule_list *rules;
	size_t task_offset;
	VECTOR(struct roles) roles; /* by the type's index */
	TAILQ_HEAD(, open_span) open;
	struct map by_key; /* the newest of those that are shared */
	struct map has_partner;
	size_t open_count;
	uint64_t count;
};

static span_list *list_of(const struct spans *spans, struct task *task)
{
	return task_data(spans->feed, task, spans->task_offset);
}

const span_list *spans_of(const struct spans *spans, struct task *task)
{
	return list_of(spans, task);
}

struct span_hooks *spans_hooks(struct spans *spans)
{
	return &spans->hooks;
}

static size_t place_of(const struct open_span *open)
{
	size_t place = open->in_thread->count - 1;

	while (open->in_thread->items[place] != &open->span)
		place--;
	return place;
}

static void leave_thread(struct open_span *open)
{
	span_list *list = open->in_thread;

	if (!list)
		return;
	size_t place = place_of(open);

	memmove(list->items + place, list->items + place + 1,
		(--list->count - place) * sizeof(*list->items));
	open->in_thread = NULL;
}

static void unlist_key(struct spans *spans, struct open_span *open)
{
	struct open_span *newer = map_get(&spans->by_key, open->key);

	if (newer == open && open->older_with_key)
		map_put(&spans->by_key, open->key, open->older_with_key);
	else if (newer == open)
		map_remove(&spans->by_key, open->key);
	for (; newer && newer != open; newer = newer->older_with_key)
		if (newer->older_with_key == open)
			newer->older_with_key = open->older_with_key;
}

static void release_texts(struct span *span)
{
	text_release(span->name);
	text_release(span->provider);
	text_release(span->text);
}

static void destroy(struct spans *spans, struct open_span *open)
{
	leave_thread(open);
	if (open->is_shared)
		unlist_key(spans, open);
	TAILQ_REMOVE(&spans->open, open, by_age);
	spans->open_count--;
	hook_run(&spans->hooks.freed, &open->span);
	release_texts(&open->span);
	free(open);
}

static bool is_described(struct spans *spans, uint64_t pairing, bool opens)
{
	bool found = false;

	vector_for_each(type, &spans->feed->trace->types) {
		struct span_role *role = found ? NULL : span_role_of(*type, spans->rules, opens);

		found = found || (role && role->pairing == pairing);
		span_role_destroy(role);
	}
	return found;
}

/* An event that merely has such a name, in a trace with no partner for it, is no half span. */
static void report_half(struct spans *spans, struct span *span, uint64_t pairing)
{
	uint64_t question =
		lket_mix(map_pair_key(pairing, !span->start), spans->feed->trace->types.count);
	const char *answer = map_get(&spans->has_partner, question);

	if (!answer) {
		answer = is_described(spans, pairing, !span->start) ? "yes" : "";
		map_put(&spans->has_partner, question, (char *)answer);
	}
	if (*answer) {
		spans->feed->unpaired.spans++;
		hook_run(&spans->hooks.ended, &(struct span_change){ span });
	}
}

static void give_up(struct spans *spans, struct open_span *open)
{
	open->span.given_up_at = spans->feed->now;
	report_half(spans, &open->span, open->pairing);
	destroy(spans, open);
}

static void let_go(struct spans *spans, struct open_span *open)
{
	if (open->is_shared)
		leave_thread(open);
	else
		give_up(spans, open);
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
	uint64_t seed =
		map_pair_key(pairing_of(role, event), role->by_rule ? 0 : event->task->is.pid);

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

/* Two calls cannot have one stack pointer, so the earlier was left, as by an exception. */
static void give_up_unwound(struct spans *spans, const span_list *list, uint64_t key)
{
	for (size_t i = list->count; i--;)
		if (((struct open_span *)list->items[i])->key == key)
			give_up(spans, (struct open_span *)list->items[i]);
}

static void open_span(struct spans *spans, const struct span_role *role, const struct event *event)
{
	span_list *list = list_of(spans, event->task);
	struct open_span *open = NEW(struct open_span);

	if (role->key_is_call && key_of(role, event))
		give_up_unwound(spans, list, key_of(role, event));
	if (list->count == MAX_IN_THREAD)
		let_go(spans, (struct open_span *)list->items[0]);
	if (spans->open_count == MAX_OPEN)
		give_up(spans, TAILQ_FIRST(&spans->open));
	open->span = span_of(spans, role, event);
	open->span.start = event->ts;
	open->span.nests = !call_of(spans->calls, event->task);
	open->pairing = role->pairing;
	open->named_pairing = pairing_of(role, event);
	open->has_key_field = event->values[role->key].kind;
	open->key = key_of(role, event);
	open->is_call = role->key_is_call;
	open->is_shared = open->key && !role->key_is_call;
	if (open->is_shared)
		open->older_with_key = map_put(&spans->by_key, open->key, open);
	hook_run(&spans->hooks.began, (&(struct span_change){ &open->span, event }));
	open->in_thread = list;
	vector_push(list, &open->span);
	TAILQ_INSERT_TAIL(&spans->open, open, by_age);
	spans->open_count++;
}

/* The newest that fits: in this thread, or else in this process, or else anywhere. */
static struct open_span *find_open(struct spans *spans, const struct span_role *role,
				   const struct event *event)
{
	const span_list *list = list_of(spans, event->task);
	uint64_t key = key_of(role, event), pairing = pairing_of(role, event);

	for (size_t i = list->count; i--;) {
		struct open_span *open = (struct open_span *)list->items[i];

		if (open->named_pairing == pairing &&
		    (open->key == key || !event->values[role->key].kind || !open->has_key_field))
			return open;
	}
	struct open_span *newest = key ? map_get(&spans->by_key, key) : NULL;

	for (struct open_span *open = newest; open; open = open->older_with_key)
		if (open->span.task.pid == event->task->is.pid)
			return open;
	return newest;
}

static void complete(struct spans *spans, struct open_span *open, const struct event *event)
{
	const span_list *list = list_of(spans, event->task);
	bool was_handed_over = open->in_thread != list;
	size_t place = was_handed_over ? 0 : place_of(open);
	struct span *span = &open->span;

	/* The calls that a function has made cannot outlast it. */
	for (size_t i = list->count; open->is_call && !was_handed_over && --i > place;)
		if (((struct open_span *)list->items[i])->is_call)
			give_up(spans, (struct open_span *)list->items[i]);
	span->nests &=
		!was_handed_over && place + 1 == list->count && !call_of(spans->calls, event->task);
	span->depth = (uint32_t)place;
	span->parent_id = place ? list->items[place - 1]->id : 0;
	spans->feed->notes.duration = duration_of(span->start, span->end);
	hook_run(&spans->hooks.ended, (&(struct span_change){ span, event, was_handed_over }));
	destroy(spans, open);
}

static void close_span(struct spans *spans, const struct span_role *role, const struct event *event)
{
	struct open_span *open = find_open(spans, role, event);
	struct span half;

	/* Across a hole, this may be the end of a later span of the same name. */
	if (open && (event->ts < open->span.start ||
		     holes_can_hide_an_end(losses_between(spans->losses, SUBJECT_SYSCALLS,
							  open->span.start, event->ts)))) {
		give_up(spans, open);
		open = NULL;
	}
	if (!open)
		half = span_of(spans, role, event);
	struct span *span = open ? &open->span : &half;

	span->end = event->ts;
	span->end_tid = event->task->is.tid;
	if (value_is_number(&event->values[role->result]))
		span->result = signed_value((int64_t)event->values[role->result].number);
	if (open) {
		complete(spans, open, event);
	} else {
		report_half(spans, &half, role->pairing);
		release_texts(&half);
	}
}

static void on_event(void *context, const struct event *event)
{
	struct spans *spans = context;

	while (spans->roles.count <= event->type->index)
		vector_push(&spans->roles, (struct roles){ 0 });
	struct roles *roles = &spans->roles.items[event->type->index];

	/* Only now are the type's fields final. */
	if (!roles->are_known)
		*roles = (struct roles){ true, span_role_of(event->type, spans->rules, true),
					 span_role_of(event->type, spans->rules, false) };
	if (roles->closes || roles->opens)
		calls_end_resumed(spans->calls, event->task);
	else
		feed_pass_over(spans->feed, event->type);
	if (roles->closes)
		close_span(spans, roles->closes, event);
	if (roles->opens)
		open_span(spans, roles->opens, event);
}

static void on_task_ending(void *context, struct task *task)
{
	if (!task->analysis)
		return;
	span_list *list = list_of(context, task), left = *list;

	*list = (span_list){ 0 };
	vector_for_each(span, &left) {
		((struct open_span *)*span)->in_thread = NULL;
		let_go(context, (struct open_span *)*span);
	}
	free(left.items);
}

struct spans *spans_create(struct feed *feed, const struct losses *losses, struct calls *calls,
			   span_rule_list *rules)
{
	struct spans *spans = NEW(struct spans);

	*spans = (struct spans){ .feed = feed,
				 .losses = losses,
				 .calls = calls,
				 .rules = rules,
				 .task_offset = feed_reserve_in_tasks(feed, sizeof(span_list)) };
	TAILQ_INIT(&spans->open);
	hook_add(&feed->any_event, on_event, spans);
	hook_add(&feed->task_ending, on_task_ending, spans);
	return spans;
}

void spans_finish(struct spans *spans)
{
	for (struct open_span *open = TAILQ_FIRST(&spans->open), *next; open; open = next) {
		next = TAILQ_NEXT(open, by_age);
		give_up(spans, open);
	}
}

void spans_destroy(struct spans *spans)
{
	vector_for_each(roles, &spans->roles) {
		span_role_destroy(roles->opens);
		span_role_destroy(roles->closes);
	}
	free(spans->roles.items);
	map_free(&spans->by_key, NULL);
	map_free(&spans->has_partner, NULL);
	free(spans->hooks.began.items);
	free(spans->hooks.ended.items);
	free(spans->hooks.freed.items);
	free(spans);
}
