/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a wait into the task that ended it, and tells a thread that was held up by that task from
 * one that merely had nothing to do. docs/why.md gives the rule, and why.
 */
#ifndef LKET_EXPLAIN_CHAIN_H
#define LKET_EXPLAIN_CHAIN_H

#include "explain/wait.h"

/*
 * Tells the rest of the wait as `clue`, with the waker as its culprit and whatever that was doing
 * as its root. Where the waker was idle or is not known, `otherwise` is told instead, if given.
 */
void chain_tell(const struct wait *wait, struct clue clue, const struct clue *otherwise);

/* The same for any task, up to `until`. */
void chain_follow(const struct wait *wait, struct task *task, uint64_t until, struct clue clue,
		  const struct clue *otherwise);

/* Whether the waker was running or held up for half of the sleep. */
bool chain_waker_was_busy(const struct wait *wait);

/* Whether it slept for a set time for half of it, as opposed to waiting for work. */
bool chain_waker_paused(const struct wait *wait);

/* Whether the trace does not show what it did for half of it. */
bool chain_waker_was_unseen(const struct wait *wait);

/* Whether the waker waited for anything at all while the thread slept. */
bool chain_waker_waited(const struct wait *wait);

/* For a sleep that may well be a wait for work: whether it counts as held up by the waker. */
bool chain_counts(const struct wait *wait);

/* A sleep of which no more is known than where it was, and what ended it. */
struct clue plain_sleep(const struct wait *wait, enum activity activity);

#endif
