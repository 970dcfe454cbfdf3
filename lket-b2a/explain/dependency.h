/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives a sleep its edge to the task that it depended on, and notes what the events show of why the
 * thread slept. docs/waits.md has the rules.
 */
#ifndef LKET_EXPLAIN_DEPENDENCY_H
#define LKET_EXPLAIN_DEPENDENCY_H

#include "explain/wait.h"

/* A sleep of which no more is known than where it was, and what ended it. */
struct blame_spec plain_sleep(const struct wait *wait, enum activity activity);

struct dependency {
	enum edge_kind kind;
	enum wait_kind wait;
	struct task *task;
	uint64_t target;	/* in place of the task, as an edge has it */
	struct blame_spec spec; /* of the wait where it is followed */

	/* Where it is not. By default that is the same if it is held up, and else an idle sleep. */
	const struct blame_spec *unfollowed;
};

/* Explains the sleep up to `until`. */
void depend_on(const struct wait *wait, uint64_t until, const struct dependency *dependency);

/* The same, for a thread that is plainly held up by the task. */
void held_up_by(const struct wait *wait, uint64_t until, struct task *task, struct blame_spec spec);

/*
 * For a lock whose holder is taken to be the waker. While that was itself waiting for the lock, it
 * did not have it, so the dependency is made one on each holder in turn. `lock` tells locks apart,
 * and may be 0. With `any_lock`, the waker's last wait is taken to have been for this one.
 */
void skip_earlier_waiters(const struct wait *wait, struct dependency *dependency, uint64_t lock,
			  bool any_lock);

/* For a sleep that could be a wait for work, as on a futex or a pipe: in a job, or unclear. */
enum wait_kind guess_wait_kind(const struct wait *wait, const struct reason *reason);

/* Whether that was its last sleep that did not plainly hold it up, timeouts aside. */
bool last_waited_for(const struct wait *wait, const struct reason *reason);

/* Whether a timer has ended a wait for something else. */
bool has_timed_out(const struct wait *wait);

/* Whether the thread only lets time pass, as between two attempts. */
bool is_pause(const struct wait *wait);

/* Takes note of a sleep that has ended and is explained, before that goes into the history. */
void dependency_note_wakeup(const struct wait *wait);

/* If the wait goes on from some that timed out, those after that stretch get its blame and edge. */
void extend_over_timeouts(const struct wait *wait, uint64_t after, struct blame *own,
			  const struct edge *edge);

#endif
