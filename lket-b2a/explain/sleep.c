/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any sleep that no other explainer knows. All that is left to say is whether the thread was idle.
 */
#include "explain/dependency.h"

static const struct reason stopped = { CAUSE_SLEEP, ACTIVITY_WAITING, NULL,
				       "while it was stopped[, until %t let it go on]" };

static bool has_work(const struct wait *wait)
{
	if (wait->class == CALL_AWAITS_CHILD)
		return false;
	return wait->thread->is_uninterruptible ||
	       wait->explanation->at > wait->explanation->start ||
	       (wait->call && call_file(wait->call)->is_on_storage &&
		wait->class < CALL_AWAITS_EVENTS);
}

static void explain(void *state, const struct wait *wait)
{
	const struct wakeup *wakeup = wait->wakeup;
	struct blame_spec spec =
		plain_sleep(wait, has_work(wait) ? ACTIVITY_WAITING : ACTIVITY_IDLE);

	/* A job that stays stopped has been put aside on purpose. */
	if (wait->thread->is_stopped && wakeup &&
	    wait->thread->since > wait->evidence->model->feed->since)
		spec = (struct blame_spec){ &stopped, .task = spec.task };
	explanation_add(wait->explanation, wait->explanation->end, &spec);
}

const struct explainer sleep_explainer = { .explain = explain };
