/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/dependency.h"

struct blame_spec plain_sleep(const struct wait *wait, enum activity activity)
{
#define SLEEP(activity, by_interrupt)                                                              \
	{                                                                                          \
		CAUSE_SLEEP, activity, "%o",                                                       \
			by_interrupt ? "[in %o ]until [%w|an interrupt] woke it"                   \
				     : "[in %o until %t woke it|until %t woke it|in %o]"           \
	}
	static const struct reason reasons[2][2] = {
		{ SLEEP(ACTIVITY_WAITING, false), SLEEP(ACTIVITY_WAITING, true) },
		{ SLEEP(ACTIVITY_IDLE, false), SLEEP(ACTIVITY_IDLE, true) },
	};
	const struct wakeup *wakeup = wait->wakeup;
	bool by_interrupt =
		wakeup && !wakeup->waker && (wait->woken_by || wakeup->context != LKET_IN_UNKNOWN);

	return (struct blame_spec){ &reasons[activity == ACTIVITY_IDLE][by_interrupt],
				    .object = wait->slept_in,
				    .detail = by_interrupt ? wait->woken_by : NULL,
				    .task = wakeup && wakeup->waker ? &wakeup->waker->is : NULL };
}

void depend_on(const struct wait *wait, uint64_t until, const struct dependency *dependency)
{
	struct task *task = dependency->task;
	struct blame_spec own = dependency->spec;

	if (!explanation_lacks(wait->explanation, until))
		return;
	own.task = task ? owner_behind(wait->evidence->model->owners, task) : NULL;
	own.is_culprit = !task || own.task->tid != wait->thread->task->is.tid;
	if (dependency->unfollowed)
		own = *dependency->unfollowed;
	else if (dependency->wait != WAIT_HELD_UP)
		own = plain_sleep(wait, ACTIVITY_IDLE);
	explanation_add(wait->explanation, until, &own);
	explanation_add_edge(
		wait->explanation,
		(struct edge){ dependency->kind, dependency->wait,
			       dependency->target
				       ?: history_of(wait->evidence->histories, task)->serial,
			       blames_get(wait->explanation->blames, &dependency->spec) });
}

void held_up_by(const struct wait *wait, uint64_t until, struct task *task, struct blame_spec spec)
{
	depend_on(wait, until, &(struct dependency){ EDGE_TASK, WAIT_HELD_UP, task, .spec = spec });
}

void skip_earlier_waiters(const struct wait *wait, struct dependency *dependency, uint64_t lock,
			  bool any_lock)
{
	const struct sleeper *waker = wait->wakers_past;
	struct sleeper *sleeper = wait->sleeper;
	bool has_passed_it_on = waker->given_lock_at > wait->explanation->start &&
				(any_lock || (lock && lock == waker->given_lock));

	sleeper->holders =
		holder_list_add(wait->evidence->histories, has_passed_it_on ? waker->holders : 0,
				wait->explanation->end, wait->waker);
	sleeper->given_lock_at = wait->explanation->end;
	sleeper->given_lock = lock;
	if (has_passed_it_on) {
		dependency->kind = EDGE_HOLDERS;
		dependency->target = sleeper->holders;
	}
}

/* What exactly the thread waits on, as far as that is known. */
static uint64_t key_of_place(const struct wait *wait)
{
	const struct call *call = wait->call;
	const struct conversation *asked =
		conversation_left_open(wait->evidence->model->sockets, wait->thread->task);

	return map_pair_key(call ? call->syscall + call_channel(call)->id * 65536 : 0,
			    wait->thread->futex.is_known ? wait->thread->futex.word
			    : asked && asked->is_client && asked->asked_at ? asked->file
									   : 0) |
	       1;
}

/* A thread that has woken nobody since its wait timed out, and waits there again, still waits. */
static bool goes_on_waiting(const struct wait *wait)
{
	const struct task *woken =
		tasks_find(&wait->evidence->model->feed->trace->tasks, wait->thread->last_woken);

	return wait->sleeper->timeouts_place && (!woken || is_kernel_thread(&woken->is)) &&
	       wait->sleeper->timeouts_place == key_of_place(wait);
}

void extend_over_timeouts(const struct wait *wait, uint64_t after, struct blame *own,
			  const struct edge *edge)
{
	struct histories *histories = wait->evidence->histories;

	if (goes_on_waiting(wait))
		history_revise(histories, history_of(histories, wait->thread->task),
			       MAX(after, wait->sleeper->timeouts_after), own, edge);
}

static uint64_t key_of_kind(const struct wait *wait, const struct reason *reason)
{
	return (reason && reason->cause == CAUSE_LOCK ? 1 << 8 : (uintptr_t)reason) + wait->class;
}

static uint64_t previous_kind(const struct wait *wait)
{
	return goes_on_waiting(wait) ? wait->sleeper->kind_before_timeouts
				     : wait->sleeper->previous_kind;
}

bool last_waited_for(const struct wait *wait, const struct reason *reason)
{
	return previous_kind(wait) == key_of_kind(wait, reason);
}

/*
 * A worker goes from one wait for work straight to the next of the same kind. So a thread is in a
 * job if it last waited in another way, or has just given the other task something to do.
 */
enum wait_kind guess_wait_kind(const struct wait *wait, const struct reason *reason)
{
	const struct thread *thread = wait->thread;
	const struct identity *other = &wait->waker->is;
	/* The main thread is woken by those that it starts, and then feeds them. */
	bool feeds = is_same_process(other, &thread->task->is) && other->tid == other->pid;
	bool has_asked = !feeds && wait->class != CALL_AWAITS_EVENTS &&
			 (thread->last_woken == other->tid ||
			  wait->wakers_past->given_work_by == thread->task->is.tid);

	if (has_asked || spans_of(wait->evidence->model->spans, thread->task)->count)
		return WAIT_IN_JOB;
	if (!previous_kind(wait))
		return is_same_process(other, &thread->task->is) ? WAIT_UNCLEAR : WAIT_IN_JOB;
	return last_waited_for(wait, reason) ? WAIT_UNCLEAR : WAIT_IN_JOB;
}

bool has_timed_out(const struct wait *wait)
{
	const struct wakeup *wakeup = wait->wakeup;

	return wakeup && !wakeup->waker && wait->class != CALL_AWAITS_TIME &&
	       (wakeup->context == LKET_IN_HARDIRQ || wait->is_woken_by_timer);
}

bool is_pause(const struct wait *wait)
{
	return !wait->waker && !wait->thread->is_stopped &&
	       (wait->class == CALL_AWAITS_TIME || wait->class == CALL_FUTEX ||
		(wait->class == CALL_AWAITS_EVENTS && has_timed_out(wait)));
}

/* A runtime's monitor thread wakes by the clock, and rouses idle workers in case there is work. */
static bool is_roused_by_monitor(const struct wait *wait, const struct edge *edge)
{
	return edge && edge->kind == EDGE_SIBLING && edge->wait == WAIT_UNCLEAR &&
	       wait->wakers_past->has_paused;
}

void dependency_note_wakeup(const struct wait *wait)
{
	const struct explanation *explanation = wait->explanation;
	const struct share *last =
		explanation->stretches.count
			? &explanation->stretches.items[explanation->stretches.count - 1]
			: NULL;
	struct sleeper *sleeper = wait->sleeper;

	/* Faults and disks interrupt any work, and say nothing of its kind. */
	if (!last || wait->thread->is_uninterruptible || is_kernel_thread(&wait->thread->task->is))
		return;
	const struct edge *edge = last->edge ? explanation_edge(explanation, last) : NULL;
	struct history *history = history_of(wait->evidence->histories, wait->thread->task);
	bool goes_on = goes_on_waiting(wait);

	history->slept_before = history->slept_until;
	history->slept_until = explanation->end;
	history->last_sleep = edge || blame_activity(last->blame) != ACTIVITY_IDLE ? SLEPT_FOR_TASK
			      : wait->class == CALL_AWAITS_TIME || has_timed_out(wait)
				      ? SLEPT_FOR_TIMER
				      : SLEPT_FOR_INPUT;
	bool may_go_on = edge ? is_roused_by_monitor(wait, edge) : has_timed_out(wait);

	if (edge && goes_on && !may_go_on)
		history_revise(wait->evidence->histories, history, sleeper->timeouts_after, NULL,
			       edge);
	if (edge && blame_cause(edge->blame) == CAUSE_LOCK)
		sleeper->waited_for_lock_until = explanation->end;
	sleeper->has_paused = wait->class == CALL_AWAITS_TIME;
	if (!may_go_on) {
		sleeper->timeouts_place = 0;
	} else if (!goes_on) {
		sleeper->timeouts_place = key_of_place(wait);
		sleeper->timeouts_after = history->newest;
		sleeper->kind_before_timeouts = sleeper->previous_kind;
	}
	if (blame_activity(last->blame) != ACTIVITY_IDLE)
		return;
	sleeper->previous_kind = key_of_kind(wait, edge ? edge->blame->reason : NULL);
	sleeper->given_work_by =
		wait->waker && (!edge || edge->wait != WAIT_IN_JOB) ? wait->waker->is.tid : 0;
}
