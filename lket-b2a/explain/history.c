/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/history.h"

_Static_assert(sizeof(struct stretch) == SPOOL_RECORD_SIZE, "a stretch fills a record");

/* These bound the work for one event. */
#define MOST_REVISED 65536
#define MOST_SEARCHED 16

/* A live view reports each wait as it goes on, so it needs little of the past. */
#define WINDOW_IN_TASK_MEMORIES 3

void history_check_name(struct history *history, uint64_t since, bool is_new_program)
{
	const struct identity *is = &history->task->is;
	struct actor *actor = history->actor;

	if (actor && !is_new_program && actor->is.pid == is->pid &&
	    actor->is.cgroup.entry == is->cgroup.entry &&
	    !memcmp(actor->is.comm, is->comm, COMM_SIZE))
		return;
	/* What was only not known yet has been so all along. */
	bool is_same = actor && (since <= actor->since || !actor->is.known ||
				 (!is_new_program && !actor->is.cgroup.entry &&
				  !memcmp(actor->is.comm, is->comm, COMM_SIZE)));

	if (!is_same) {
		history->actor = NEW(struct actor);
		*history->actor = (struct actor){ .since = actor ? since : 0, .earlier = actor };
		if (actor && !is_new_program) {
			history->actor->has_own_program = actor->has_own_program;
			history->actor->file = text_hold(actor->file);
			history->actor->arguments = text_hold(actor->arguments);
		}
	}
	history->actor->has_own_program |= is_new_program;
	cgroup_release(history->actor->is.cgroup);
	history->actor->is = *is;
	history->actor->is.cgroup = cgroup_hold(is->cgroup);
}

struct history *history_of(struct histories *histories, struct task *task)
{
	struct history **history =
		task_data(histories->threads->feed, task, histories->task_offset);

	if (!*history) {
		*history = NEW(struct history);
		**history = (struct history){ task, task->serial };
		history_check_name(*history, 0, false);
		map_put(&histories->by_serial, task->serial, *history);
	}
	return *history;
}

void actors_free(struct actor *actor)
{
	while (actor) {
		struct actor *earlier = actor->earlier;

		cgroup_release(actor->is.cgroup);
		text_release(actor->file);
		text_release(actor->arguments);
		free(actor);
		actor = earlier;
	}
}

static void history_destroy(void *history)
{
	actors_free(((struct history *)history)->actor);
	free(((struct history *)history)->samples.items);
	free(history);
}

static int by_serial(const void *a, const void *b)
{
	return (*(struct history *const *)a)->serial < (*(struct history *const *)b)->serial ? -1
											     : 1;
}

history_list histories_in_order(const struct histories *histories)
{
	history_list all = { 0 };

	map_for_each(slot, &histories->by_serial)
		vector_push(&all, slot->value);
	vector_sort(&all, by_serial);
	return all;
}

/* Two jumps of one length in a row are joined into one. Returns the new stretch's id. */
static uint64_t append(struct histories *histories, uint64_t previous_id, struct stretch stretch)
{
	struct stretch previous, before;

	stretch.previous = stretch.jump = histories_distance_to(histories, previous_id);
	stretch.level = 1;
	if (previous_id && stretch_get(histories, previous_id, &previous) && previous.jump &&
	    stretch_get(histories, previous_id - previous.jump, &before) &&
	    before.level == previous.level) {
		stretch.level = previous.level + 1;
		stretch.jump =
			before.jump ? histories_distance_to(histories, previous_id - previous.jump -
									       before.jump)
				    : 0;
	}
	*(struct stretch *)spool_append(&histories->spool) = stretch;
	return histories->spool.next_id - 1;
}

static void set_edge(struct histories *histories, struct stretch *stretch, const struct edge *edge,
		     uint64_t now)
{
	stretch->edge_kind = edge->kind;
	stretch->wait_kind = edge->wait;
	stretch->edge_label = label_of_blame(&histories->labels, edge->blame, UINT64_MAX, now);
	stretch->target = edge_leads_to_list(edge->kind)
				  ? histories_distance_to(histories, edge->target)
				  : (uint32_t)edge->target;
}

/* Labels are forgotten well after the stretches that have them, and now and then. */
static void slide_window(struct histories *histories, uint64_t now)
{
	uint64_t horizon = now - MIN(now, histories->window_ns);

	if (horizon < histories->horizon + histories->window_ns / 4)
		return;
	histories->horizon = horizon;
	labels_forget_before(&histories->labels, horizon);
	map_for_each(slot, &histories->by_serial) {
		struct actor *actor = ((struct history *)slot->value)->actor;

		while (actor->since > horizon)
			actor = actor->earlier;
		histories->forgotten += !!actor->earlier;
		actors_free(actor->earlier);
		actor->earlier = NULL;
		actor->since = 0;
	}
}

uint32_t history_owner_label(struct histories *histories, struct task *task)
{
	const struct identity *owner = owner_behind(histories->owners, task);

	return owner->by_worker ? label_of_owner(&histories->labels, owner, histories->window_ns)
				: 0;
}

/* The call goes with a sleep, and with time on a CPU that is put down to it. */
uint32_t history_call_label(struct histories *histories, const struct thread *thread,
			    const struct blame *blame)
{
	if (is_kernel_thread(&thread->task->is))
		return blame_activity(blame) == ACTIVITY_IDLE
			       ? 0
			       : history_owner_label(histories, thread->task);
	const struct call *call = (thread->state == THREAD_ASLEEP || blame->reason == &long_call) &&
						  !histories->window_ns
					  ? call_of(histories->calls, thread->task)
					  : NULL;

	struct call_stack *stack = thread->state == THREAD_ASLEEP && !histories->window_ns
					   ? history_of(histories, thread->task)->sleeps_at
					   : NULL;

	if (!call)
		return stack ? label_of_call(&histories->labels,
					     (struct call_label){ .stack = stack })
			     : 0;
	bool has_path = call->paths[0] || call_file(call)->is_on_storage;

	return label_of_call(
		&histories->labels,
		(struct call_label){ call->syscall, has_path ? call_path(call) : NULL, stack });
}

/*
 * A sample is taken in an interrupt, which may be a stretch of its own. It is of the code that was
 * interrupted, so this moves it to just before that stretch.
 */
static void move_samples_before(timed_sample_list *samples, uint64_t since, uint64_t until)
{
	for (size_t i = samples->count; i-- && samples->items[i].at >= since;)
		if (samples->items[i].at <= until)
			samples->items[i].at = since - 1;
}

void history_add(struct histories *histories, const struct thread *thread,
		 const struct explanation *explanation)
{
	struct history *history = history_of(histories, thread->task);

	uint64_t end = explanation->start;

	if (histories->window_ns)
		slide_window(histories, explanation->end);
	history_check_name(history, explanation->start, false);
	history->is_reported = is_reported(thread);
	if (!history->newest)
		history->begin = history->end = explanation->start;
	vector_for_each(share, &explanation->stretches) {
		struct stretch stretch = {
			.end = end += share->ns,
			.label = label_of_blame(&histories->labels, share->blame, share->ns,
						explanation->end),
			.call_label = history_call_label(histories, thread, share->blame),
			.requests = (uint16_t)MIN(share->requests, UINT16_MAX),
		};

		if (blame_cause(share->blame) == CAUSE_INTERRUPT)
			move_samples_before(&history->samples, end - share->ns, end);
		if (share->edge)
			set_edge(histories, &stretch, explanation_edge(explanation, share),
				 explanation->end);
		history->newest = append(histories, history->newest, stretch);
		history->end = end;
	}
	if (thread->state != THREAD_RUNNING)
		history->sleeps_at = NULL;
}

/* The spool cannot be changed, so the stretches are added again, and the old ones are left out. */
void history_revise(struct histories *histories, struct history *history, uint64_t after,
		    struct blame *own, const struct edge *edge)
{
	VECTOR(struct stretch) later = { 0 };
	struct stretch stretch;
	uint64_t id = history->newest;

	for (; id > after && later.count < MOST_REVISED && stretch_get(histories, id, &stretch) &&
	       !edge_leads_to_list(stretch.edge_kind);
	     id = stretch.previous ? id - stretch.previous : 0)
		vector_push(&later, stretch);
	while (later.count) {
		stretch = later.items[--later.count];
		const struct blame *blame = labelled_blame(&histories->labels, stretch.label);

		bool is_idle =
			blame_cause(blame) == CAUSE_SLEEP && blame_activity(blame) == ACTIVITY_IDLE;

		if (is_idle && own)
			stretch.label =
				label_of_blame(&histories->labels, own, UINT64_MAX, history->end);
		if (is_idle && edge)
			set_edge(histories, &stretch, edge, history->end);
		id = append(histories, id, stretch);
	}
	history->newest = id;
	history->cursor = 0;
	free(later.items);
}

void history_add_stack(struct histories *histories, struct task *task, uint64_t since,
		       struct call_stack *stack)
{
	uint64_t id = history_of(histories, task)->newest;

	for (struct stretch *stretch;
	     id && (stretch = spool_in_memory(&histories->spool, id)) && stretch->end > since;
	     id = stretch->previous ? id - stretch->previous : 0) {
		const struct call_label *call =
			labelled_call(&histories->labels, stretch->call_label);

		if (call && call->syscall)
			stretch->call_label = label_of_call(
				&histories->labels,
				(struct call_label){ call->syscall, call->path, stack });
	}
}

uint64_t holder_list_add(struct histories *histories, uint64_t earlier, uint64_t until,
			 struct task *holder)
{
	return append(
		histories, earlier,
		(struct stretch){ .end = until,
				  .edge_kind = EDGE_TASK,
				  .target = holder ? (uint32_t)history_of(histories, holder)->serial
						   : 0 });
}

struct share history_last_wait(struct histories *histories, struct task *task, uint64_t since,
			       uint64_t *ended)
{
	uint64_t id = history_of(histories, task)->newest;
	struct stretch stretch;

	for (int count = 0; id && count < MOST_SEARCHED && stretch_get(histories, id, &stretch) &&
			    stretch.end > since;
	     count++, id = stretch.previous ? id - stretch.previous : 0) {
		struct blame *blame = labelled_blame(&histories->labels, stretch.label);

		if (blame_cause(blame) == CAUSE_RUNNING || blame_cause(blame) == CAUSE_RUNQUEUE)
			continue;
		*ended = stretch.end;
		return (struct share){ 0, blame, stretch.requests };
	}
	return (struct share){ 0 };
}

static void on_task_freed(void *context, struct task *task)
{
	struct histories *histories = context;
	struct history *history = *(struct history **)task_data(histories->threads->feed, task,
								histories->task_offset);

	if (!history)
		return;
	history->task = NULL;
	if (histories->window_ns) {
		history_destroy(map_remove(&histories->by_serial, history->serial));
		histories->forgotten++;
	}
}

struct histories *histories_create(struct threads *threads, struct calls *calls,
				   const struct owners *owners)
{
	struct histories *histories = NEW(struct histories);
	struct trace *trace = threads->feed->trace;

	*histories =
		(struct histories){ .threads = threads,
				    .calls = calls,
				    .owners = owners,
				    .task_offset = feed_reserve_in_tasks(threads->feed,
									 sizeof(struct history *)),
				    .window_ns = WINDOW_IN_TASK_MEMORIES * trace->tasks.memory_ns };
	spool_init(&histories->spool, histories->window_ns, &trace->error);
	hook_add(&threads->feed->task_freed, on_task_freed, histories);
	return histories;
}

void histories_destroy(struct histories *histories)
{
	map_free(&histories->by_serial, history_destroy);
	labels_free(&histories->labels);
	spool_free(&histories->spool);
	free(histories);
}
