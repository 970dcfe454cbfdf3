/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/server_steps.h"

/* Between one and two times this many steps are kept, of all threads together. */
#define STEPS_KEPT 250000

static void thread_destroy(void *thread)
{
	free(((struct server_thread *)thread)->steps.items);
	free(thread);
}

/* How many of its steps have at most that time, or with `by_since` that beginning. */
static size_t count_until(const struct server_thread *thread, uint64_t time, bool by_since)
{
	const struct server_step *all = thread->steps.items;
	size_t low = 0, high = thread->steps.count, reach = 1;

	/* Most questions are about the last few. */
	while (reach <= high &&
	       (by_since ? all[high - reach].since : all[high - reach].at) > time) {
		high -= reach;
		reach *= 2;
	}
	for (low = reach <= high ? high - reach + 1 : 0; low < high;) {
		size_t middle = (low + high) / 2;

		if ((by_since ? all[middle].since : all[middle].at) <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A living thread keeps its last old step, which says what it has been doing since. */
static void forget_old(struct server_steps *steps, const struct server_thread *in_use, uint64_t now)
{
	struct map all = steps->by_serial, living = { 0 };

	map_for_each(slot, &steps->model->feed->trace->tasks.by_tid)
		if (!((struct task *)slot->value)->ended)
			map_put(&living, ((struct task *)slot->value)->serial, slot->value);
	steps->by_serial = (struct map){ 0 };
	map_for_each(slot, &all) {
		struct server_thread *thread = slot->value;
		size_t old = count_until(thread, steps->forgot_at, false);

		if (old == thread->steps.count && thread != in_use &&
		    !map_get(&living, slot->key)) {
			thread_destroy(thread);
			continue;
		}
		map_put(&steps->by_serial, slot->key, thread);
		if (old < 2)
			continue;
		thread->steps.capacity = thread->steps.count -= old - 1;
		memmove(thread->steps.items, thread->steps.items + old - 1,
			thread->steps.count * sizeof(struct server_step));
		thread->steps.items = xrealloc(thread->steps.items,
					       thread->steps.count * sizeof(struct server_step));
	}
	map_free(&all, NULL);
	map_free(&living, NULL);
	steps->horizon = steps->forgot_at;
	steps->forgot_at = now;
	steps->count = 0;
}

static struct server_thread *add_thread(struct server_steps *steps, const struct task *task)
{
	struct server_thread *thread = server_thread_of(steps, (uint32_t)task->serial);

	if (!thread)
		map_put(&steps->by_serial, (uint32_t)task->serial,
			thread = NEW(struct server_thread));
	return thread;
}

struct server_thread *server_thread_for(struct server_steps *steps, const struct task *task,
					bool is_serving)
{
	if (!map_get(&steps->servers, task->is.pid)) {
		if (!is_serving)
			return NULL;
		map_put(&steps->servers, task->is.pid, steps);
	}
	return add_thread(steps, task);
}

static void follow_inputs(struct server_thread *thread, struct server_step *step,
			  uint32_t last_turn)
{
	if (step->kind == STEP_READ || step->kind == STEP_ANSWER) {
		thread->inputs += !thread->inputs || !step->turn || step->turn != last_turn;
		step->is_only_input = thread->inputs == 1;
		thread->sure_turn = step->is_only_input ? step->turn : 0;
		return;
	}
	thread->inputs = 0;
	if (step->kind != STEP_ASK || step->turn != thread->sure_turn)
		thread->sure_turn = 0;
}

void server_steps_add(struct server_steps *steps, struct server_thread *thread,
		      struct server_step step)
{
	struct server_step none = { 0 };
	struct server_step *last =
		thread->steps.count ? &thread->steps.items[thread->steps.count - 1] : &none;

	/* The work just before an answer was for that, unless it began with reading another. */
	if (step.kind == STEP_SEND) {
		if (last->turn != step.turn &&
		    (last->kind == STEP_SEND || last->kind == STEP_WAKE)) {
			last->turn = step.turn;
			last->since = last->at;
		}
		step.other = step.turn;
		step.turn = 0;
	}
	follow_inputs(thread, &step, last->turn);
	step.at = MAX(step.at, last->at);
	step.since = step.turn && step.turn == last->turn ? last->since : step.at;
	step.woke_at = step.kind == STEP_WAKE ? step.at : last->woke_at;
	step.marked_at = step.kind < STEP_SLEEP || (step.other && step.sleep_kind == SLEEP_IN_LOOP)
				 ? step.at
				 : last->marked_at;
	step.idle_ns += last->idle_ns;
	vector_push(&thread->steps, step);
	if (++steps->count >= STEPS_KEPT + steps->by_serial.count)
		forget_old(steps, thread, step.at);
}

const struct server_step *server_step_before(const struct server_steps *steps,
					     struct thread_moment moment)
{
	const struct server_thread *thread = server_thread_of(steps, moment.thread);
	size_t count = thread ? count_until(thread, moment.at, false) : 0;

	return count ? &thread->steps.items[count - 1] : NULL;
}

const struct server_step *server_step_after(const struct server_steps *steps,
					    struct thread_moment moment)
{
	const struct server_thread *thread = server_thread_of(steps, moment.thread);
	size_t count = thread ? count_until(thread, moment.at, false) : 0;

	return thread && count < thread->steps.count ? &thread->steps.items[count] : NULL;
}

uint32_t server_turn_at(const struct server_steps *steps, struct thread_moment moment,
			struct period *period)
{
	const struct server_step *step = server_step_before(steps, moment);

	*period = (struct period){ moment.at, moment.at };
	if (!step)
		return 0;
	const struct server_thread *thread = server_thread_of(steps, moment.thread);
	size_t count = count_until(thread, step->since, true);

	*period = (struct period){ step->since, count < thread->steps.count
							? thread->steps.items[count].at
							: UINT64_MAX };
	return step->turn;
}

static uint32_t present_turn(const struct server_thread *thread)
{
	const struct server_step *last = thread ? server_last_step(thread) : NULL;

	return last ? last->turn : 0;
}

int kind_of_sleep(const struct call *call)
{
	if (!call)
		return SLEEP_IN_LOOP;
	enum call_class class = call_class_of(call->syscall);
	enum call_traffic traffic = call_traffic_of(call->syscall);

	if (class == CALL_FUTEX)
		return SLEEP_ON_FUTEX;
	if (class == CALL_AWAITS_ASYNC_IO || traffic == TRAFFIC_RUNS_A_LOOP ||
	    (traffic == TRAFFIC_POLLS && !call_channel(call)->id))
		return SLEEP_IN_LOOP;
	return traffic == TRAFFIC_ACCEPTS || traffic == TRAFFIC_POLLS ||
			       (traffic == TRAFFIC_RECEIVES &&
				call_channel(call)->type == LKET_FILE_TYPE_SOCKET)
		       ? SLEEP_ON_SOCKET
		       : -1;
}

static void on_period_ended(void *context, const struct period_end *end)
{
	struct server_steps *steps = context;
	const struct thread *sleeper = end->thread;

	if (!steps->servers.count || !end->wakeup || sleeper->is_uninterruptible ||
	    sleeper->is_stopped)
		return;
	struct server_thread *thread = server_thread_for(steps, sleeper->task, false);
	int kind = thread ? kind_of_sleep(call_of(steps->model->calls, sleeper->task)) : -1;
	const struct task *waker = end->wakeup->waker;

	if (kind < 0)
		return;
	uint32_t sibling = waker && waker->is.pid == sleeper->task->is.pid &&
					   end->wakeup->context == LKET_IN_TASK
				   ? (uint32_t)waker->serial
				   : 0;
	uint32_t turn = kind == SLEEP_ON_SOCKET ? present_turn(thread) : 0;
	bool is_idle = kind == SLEEP_IN_LOOP && (!waker || end->wakeup->context != LKET_IN_TASK);

	server_steps_add(steps, thread,
			 (struct server_step){ sleeper->since, .turn = turn, .kind = STEP_SLEEP,
					       .sleep_kind = (uint8_t)kind });
	server_steps_add(steps, thread,
			 (struct server_step){
				 end->until, .idle_ns = is_idle ? end->until - sleeper->since : 0,
				 .turn = turn ?: present_turn(server_thread_of(steps, sibling)),
				 .other = sibling, .kind = STEP_WAKE,
				 .sleep_kind = (uint8_t)kind });
}

/* A new task has been handed its work as a sleeping one is. */
static void on_fork(void *context, struct fields fields)
{
	struct server_steps *steps = context;
	uint32_t parent = (uint32_t)fields.event->task->serial;
	uint32_t turn = present_turn(server_thread_of(steps, parent));
	struct task *child = feed_task(steps->model->feed, fields, NUMBER(fields, child_tid));

	if (child->is.tid == child->is.pid)
		map_remove(&steps->servers, child->is.pid);
	if (turn)
		server_steps_add(steps, add_thread(steps, child),
				 (struct server_step){ fields.event->ts, .turn = turn,
						       .other = parent, .kind = STEP_WAKE });
}

struct server_steps *server_steps_create(const struct model *model)
{
	static const struct subscription events[] = { { LKET_ID_PROCESS_FORK, on_fork }, { 0 } };
	struct server_steps *steps = NEW(struct server_steps);

	steps->model = model;
	feed_subscribe(model->feed, events, steps);
	hook_add(&model->threads->period_ended, on_period_ended, steps);
	return steps;
}

void server_steps_destroy(struct server_steps *steps)
{
	map_free(&steps->by_serial, thread_destroy);
	map_free(&steps->servers, NULL);
	free(steps);
}
