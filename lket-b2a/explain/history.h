/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each thread has been doing, for those who waited for it.
 *
 * Ten thousand threads may each ask about the same million stretches. So every 16 stretches are
 * also kept as one sum, every 16 of those as another, and so on, and an answer takes few of each.
 * Memory is bounded: the oldest stretches go first, while their sums last much longer.
 */
#ifndef LKET_EXPLAIN_HISTORY_H
#define LKET_EXPLAIN_HISTORY_H

#include "explain/story.h"
#include "model/threads.h"

struct histories *histories_create(struct threads *threads, struct blames *blames);
void histories_destroy(struct histories *histories);

/* The story follows the last one of that task. */
void history_add(struct histories *histories, struct task *task, const struct story *story);
void history_forget(struct histories *histories, struct task *task);

/* Shares that add up to a period. They are valid until the next call of history_read(). */
struct recollection {
	const share_list *shares;
	bool is_in_order; /* they are its stretches; else there were too many, and these are sums */
};

/* The period may reach into the task's present state. What is not known of it is `unknown`. */
struct recollection history_read(struct histories *histories, struct task *task, uint64_t since,
				 uint64_t until);

/*
 * Without a teller, a wait that a task is still in is not known. It returns the story of the
 * thread's present period, or NULL, and may itself read histories.
 */
void histories_set_teller(struct histories *histories,
			  const struct story *(*tell)(void *context, const struct thread *thread),
			  void *context);

/* Continues the story with what the task did, up to `until`. */
void history_retell(struct histories *histories, struct task *task, struct story *story,
		    uint64_t until);

/* The task's latest wait for anything but a CPU, and its end. No blame unless it is that recent. */
struct share history_last_wait(const struct histories *histories, struct task *task, uint64_t since,
			       uint64_t *ended);

#endif
