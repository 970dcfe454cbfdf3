/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an explainer is, and what it is given.
 *
 * An explainer knows one kind of wait. It is asked about each sleep of each thread, traced or not,
 * when the sleep ends, and also while it lasts. It explains as much of the sleep as it knows,
 * from where that has got to, and the explainers after it get the rest.
 */
#ifndef LKET_EXPLAIN_WAIT_H
#define LKET_EXPLAIN_WAIT_H

#include "explain/holders.h"
#include "explain/in_flight.h"
#include "explain/stacks.h"
#include "explain/walk.h"
#include "model/model.h"

/* All that may be consulted. */
struct evidence {
	struct model *model;
	struct histories *histories;
	struct walker *walker;
	struct blames *blames;
	struct holders *holders;
	struct failures *failures;
	struct request_paths *requests;
	struct in_flight in_flight; /* empty, except while unfinished waits are explained */
};

/* What is remembered of a thread's earlier sleeps. */
struct sleeper {
	uint64_t previous_kind; /* of its last sleep that did not plainly hold it up, or 0 */
	bool has_paused;	/* its last sleep was for a set time */
	uint32_t given_work_by; /* the tid that has ended its latest wait for work, or 0 */

	/* Of its last wait for a lock that a task ended: when, which lock, and the list of holders.
	 */
	uint64_t given_lock_at, given_lock, holders;

	uint64_t waited_for_lock_until; /* the end of its last wait for the holder of any lock */

	/* If its last sleeps have timed out in one place: that, and how things stood before them.
	 */
	uint64_t timeouts_place, timeouts_after, kind_before_timeouts;
};

struct wait {
	const struct evidence *evidence;
	struct explanation
		*explanation; /* from the start of the sleep to its end, or to the present */
	const struct thread *thread;
	const struct call *call; /* NULL outside any, or if the thread is not traced */
	enum call_class class;	 /* of that call, or 0 */
	struct sleeper *sleeper;

	const struct wakeup *wakeup;	   /* NULL while it lasts */
	struct task *waker;		   /* NULL also if an interrupt ended it, or a signal */
	struct task *signaller;		   /* NULL unless a task's signal ended it */
	const struct sleeper *wakers_past; /* NULL without a waker */
	bool is_woken_by_timer, is_woken_by_exit, is_woken_by_signalfd; /* as the stack shows */

	struct text *slept_in, *woken_by;	      /* functions; NULL with no stack */
	const struct stack_rule *place, *waker_place; /* this explainer's that match, or NULL */
};

/* Any member may be NULL, but nothing else counts without `explain`. */
struct explainer {
	const struct stack_rule *sleeps_in, *woken_by;
	const struct subscription *events; /* their context is the state */

	/* Its own state, for one trace. This is also where it may add to the model's hooks. */
	void *(*create)(const struct evidence *evidence);
	void (*destroy)(void *state);

	void (*explain)(void *state, const struct wait *wait);

	/* Runs once all have explained, and may say what those waits were for. */
	void (*conclude)(void *state, const struct wait *wait);
};

#define DECLARE_EXPLAINER(constant, name, its_explainer, ...)                                      \
	extern const struct explainer its_explainer;
CAUSES(DECLARE_EXPLAINER)

static inline uint32_t wait_file_device(const struct wait *wait)
{
	return wait->call ? call_file(wait->call)->device : 0;
}

/* On the socket of that call, which may be NULL. */
static inline const struct conversation *conversation_of(const struct wait *wait,
							 const struct call *call)
{
	return call ? conversation_on(wait->evidence->model->sockets, call_channel(call)->id)
		    : NULL;
}

static inline bool is_blocked_on(const struct wait *wait, uint32_t file_system)
{
	return wait->thread->is_uninterruptible && wait->call &&
	       call_file(wait->call)->file_system == file_system;
}

static inline bool is_same_process(const struct identity *a, const struct identity *b)
{
	return a->known && b->known && a->pid == b->pid;
}

#endif
