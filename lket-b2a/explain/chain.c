/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/chain.h"

/* One piece of work, as under a lock, blocks a few times. Each takes three stretches or so. */
#define STRETCHES_OF_ONE_JOB 16

struct clue plain_sleep(const struct wait *wait, enum activity activity)
{
#define SLEEP(activity, by_interrupt)                                                              \
	{                                                                                          \
		CAUSE_SLEEP, activity, "%o",                                                       \
			by_interrupt ? "[in %o, ]woken by [%w|an interrupt]"                       \
				     : "[in %o, woken by %t|woken by %t|in %o]"                    \
	}
	static const struct reason reasons[2][2] = {
		{ SLEEP(ACTIVITY_WAITING, false), SLEEP(ACTIVITY_WAITING, true) },
		{ SLEEP(ACTIVITY_IDLE, false), SLEEP(ACTIVITY_IDLE, true) },
	};
	const struct wakeup *wakeup = wait->wakeup;
	bool by_interrupt =
		wakeup && !wakeup->waker && (wait->woken_by || wakeup->context != LKET_IN_UNKNOWN);

	return (struct clue){ &reasons[activity == ACTIVITY_IDLE][by_interrupt],
			      .object = wait->slept_in,
			      .detail = by_interrupt ? wait->woken_by : NULL,
			      .task = wakeup && wakeup->waker ? &wakeup->waker->is : NULL };
}

static struct recollection of_waker(const struct wait *wait)
{
	return history_read(wait->evidence->histories, wait->waker, wait->story->at,
			    wait->story->end);
}

/* A lock passes from hand to hand. While the waker waited for it too, someone else had it. */
static bool is_same_lock(const struct clue *clue, const struct blame *blame)
{
	return blame->reason == clue->reason && blame_cause(blame) == CAUSE_LOCK && clue->object &&
	       text_key(clue->object) == text_key(blame->object);
}

void chain_follow(const struct wait *wait, struct task *task, uint64_t until, struct clue clue,
		  const struct clue *otherwise)
{
	struct story *story = wait->story;
	struct clue gist = clue;

	if (!story_lacks(story, until))
		return;
	struct recollection recollection =
		history_read(wait->evidence->histories, task, story->at, MIN(until, story->end));

	/* A lock may have had other holders than this. */
	gist.task = clue.reason->cause == CAUSE_LOCK ? NULL : &task->is;
	if (!recollection.is_in_order)
		story_set_gist(story, blames_get(story->blames, &gist));
	clue.task = &task->is;
	clue.is_culprit = task != wait->thread->task;
	vector_for_each(share, recollection.shares) {
		enum activity activity = blame_activity(share->blame);

		clue.task_did = share->blame;
		if (is_same_lock(&clue, share->blame))
			story_retell(story, story->at + share->ns, share->blame, 0);
		else if (otherwise && (activity == ACTIVITY_IDLE || activity == ACTIVITY_UNKNOWN))
			story_tell(story, story->at + share->ns, otherwise);
		else
			story_tell(story, story->at + share->ns, &clue);
	}
}

void chain_tell(const struct wait *wait, struct clue clue, const struct clue *otherwise)
{
	chain_follow(wait, wait->waker, wait->story->end, clue, otherwise);
}

/* Even an idle CPU takes a moment to start a thread, and that is nobody's doing. Nor are
 * interrupts. */
static bool is_held_up(const struct blame *blame)
{
	return blame_activity(blame) == ACTIVITY_WAITING &&
	       (blame_cause(blame) != CAUSE_RUNQUEUE || blame->is_culprit) &&
	       blame_cause(blame) != CAUSE_INTERRUPT;
}

bool chain_waker_waited(const struct wait *wait)
{
	const share_list *shares = of_waker(wait).shares;

	vector_for_each(share, shares)
		if (is_held_up(share->blame))
			return true;
	return false;
}

/* An exit, a close or a signal tells others that no more work will come. */
static bool dismisses(const struct wait *wait)
{
	const struct call *call = call_of(wait->evidence->model->calls, wait->waker);
	enum call_class class = call ? call_class_of(call->syscall) : CALL_OTHER;

	return wait->waker->ended || wait->waker_closes || class == CALL_EXITS ||
	       class == CALL_CLOSES || class == CALL_SIGNALS;
}

/* A pool goes from one wait for work straight to the next, however slow its feeder is. */
static bool has_business_with_sibling(const struct wait *wait, struct recollection recollection)
{
	const struct thread *thread = wait->thread;

	if (spans_of(wait->evidence->model->spans, thread->task)->count)
		return true;
	/* The main thread is woken by those that it starts, and then feeds them. */
	if (wait->waker_works_for_it && wait->waker->is.tid != wait->waker->is.pid)
		return true;
	if (!recollection.is_in_order || recollection.shares->count > STRETCHES_OF_ONE_JOB)
		return false;
	return thread->last_woken == wait->waker->is.tid ||
	       (wait->previous_class && wait->previous_class != wait->class) ||
	       (wait->class == CALL_FUTEX && !thread->futex.is_known);
}

static bool is_half_busy(const struct wait *wait, struct recollection recollection)
{
	uint64_t busy = 0;

	vector_for_each(share, recollection.shares) {
		enum activity activity = blame_activity(share->blame);

		busy += activity == ACTIVITY_RUNNING || activity == ACTIVITY_WAITING ? share->ns
										     : 0;
	}
	return busy >= (wait->story->end - wait->story->at) / 2;
}

bool chain_waker_was_busy(const struct wait *wait)
{
	return is_half_busy(wait, of_waker(wait));
}

bool chain_waker_paused(const struct wait *wait)
{
	const share_list *shares = of_waker(wait).shares;
	uint64_t ns = 0;

	vector_for_each(share, shares)
		if (blame_cause(share->blame) == CAUSE_SLEEP && share->blame->object &&
		    strstr(share->blame->object->bytes, "nanosleep"))
			ns += share->ns;
	return ns >= (wait->story->end - wait->story->at) / 2;
}

bool chain_waker_was_unseen(const struct wait *wait)
{
	const share_list *shares = of_waker(wait).shares;
	uint64_t ns = 0;

	vector_for_each(share, shares)
		ns += blame_activity(share->blame) == ACTIVITY_UNKNOWN ? share->ns : 0;
	return ns > (wait->story->end - wait->story->at) / 2;
}

bool chain_counts(const struct wait *wait)
{
	const struct identity *sleeper = &wait->thread->task->is;
	uint64_t whole = wait->story->end - wait->story->at, held_up = 0;

	if (!wait->waker || is_kernel_thread(sleeper) || wait->class == CALL_AWAITS_TIME ||
	    wait->class == CALL_AWAITS_CHILD || dismisses(wait))
		return false;
	struct recollection recollection = of_waker(wait);

	vector_for_each(share, recollection.shares)
		held_up += is_held_up(share->blame) ? share->ns : 0;
	return is_half_busy(wait, recollection) && held_up > whole / 10 &&
	       (!is_same_process(sleeper, &wait->waker->is) ||
		has_business_with_sibling(wait, recollection));
}
