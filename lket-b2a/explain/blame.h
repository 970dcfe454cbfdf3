/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A blame says, as data, what a stretch of time went to: the cause, the resource, the culprit, and
 * the same for the end of the chain if the thread waited for another task.
 *
 * The same few blames recur endlessly, so they are shared, and never change. A blame holds names
 * and not numbers, so it may outlive its trace.
 */
#ifndef LKET_EXPLAIN_BLAME_H
#define LKET_EXPLAIN_BLAME_H

#include "explain/causes.h"
#include "reader/trace.h"

/*
 * One way in which a cause comes about. report/words.c fills in the templates, which may be NULL:
 *
 *   %d the device     %s its scheduler   %o the object   %w the detail   %u the number
 *   %t the task       %n "3 requests"    %c just that 3  %k the number of KiB, as a size
 *   %v the device, as the kernel names it     %e the number, as the name of an error
 *   [A|B] the first of those whose parts are all known, if any
 */
struct reason {
	enum cause cause;
	enum activity activity;
	const char *resource, *sentence;
	const char *advice; /* what to look at next */
	bool holds_bio;	    /* the bio that the thread is submitting waits for this too */
	bool wraps;	    /* its root is what the thread itself then did, so a chain ends here */
	bool is_for_own_task; /* for a child or a thread, whose work counts as the waiter's */
	bool is_deadlock;
	bool may_be_condition; /* of a lock: nothing shows that the task held anything */
	bool is_for_server;    /* for the answer of a task at the other end of a socket */
	bool is_for_input;     /* the waiter may have nothing to do until that comes */
	const char *plainly;   /* in place of the sentence, for a hop of a critical path */
	const char *on_path;   /* in place of its cause's, for the end of one */
	const char *as_hop;    /* in place of "waited for" and the sentence, for a hop */
};

/* The wait for another thread of the process to exit. */
extern const struct reason wait_for_thread;

/* Time on a CPU in a long call, whose name is the object. */
extern const struct reason long_call;

/* The same in a loop of short ones. */
extern const struct reason call_loop;

struct blame {
	const struct reason *reason;
	uint64_t key; /* equal for equal blames */
	uint32_t holders;
	uint32_t number;
	uint32_t device_number; /* for filters; it means something only in its trace */

	struct text *device, *kernel_device; /* the former as its user knows it */
	struct text *scheduler;
	struct text *object,
		*detail; /* a file, a function, an error: what the reason makes of them */

	bool has_task;
	bool is_culprit; /* the task is someone else, and held the thread up */
	struct identity task;

	/* If the thread waited for that task. */
	struct blame *root;	/* what the last task of the chain was doing */
	struct blame *last_hop; /* the wait for that last task, unless this is it */
	struct blame *rootless; /* the same wait, without those two */
};

/* What an explainer knows, from which a blame is made. It holds nothing, and any part may be 0. */
struct blame_spec {
	const struct reason *reason;
	uint32_t device, number;
	struct text *object, *detail;
	struct text *scheduler; /* if not the device's */
	const struct identity *task;
	bool is_culprit;
	struct blame *task_did; /* what that task was doing, if the thread waited for it */
	uint32_t requests;	/* how many were ahead; this is no part of the blame */
};

struct blames *blames_create(const struct trace *trace);
void blames_destroy(struct blames *blames);

/* The caller holds the result. */
struct blame *blames_get(struct blames *blames, const struct blame_spec *spec);

/* Equal keys are no proof of that. */
bool blames_are_equal(const struct blame *first, const struct blame *second);

/* One that says no more than this. It is never freed, though it may be held and released. */
struct blame *blame_bare(enum cause cause, enum activity activity);

static inline struct blame *blame_hold(struct blame *blame)
{
	if (blame)
		blame->holders++;
	return blame;
}

void blame_free(struct blame *blame);

static inline void blame_release(struct blame *blame)
{
	if (blame && !--blame->holders)
		blame_free(blame);
}

static inline enum cause blame_cause(const struct blame *blame)
{
	return blame->reason->cause;
}

static inline enum activity blame_activity(const struct blame *blame)
{
	return blame->reason->activity;
}

static inline bool is_running_in_calls(const struct blame *blame)
{
	return blame->reason == &long_call || blame->reason == &call_loop;
}

/* Without a chain, that is the blame itself. */
static inline const struct blame *blame_root(const struct blame *blame)
{
	return blame->root ? blame->root : blame;
}

/* Both are NULL unless the events show one. At the root it may be the chain's last task. */
const struct identity *blame_culprit(const struct blame *blame);
const struct identity *blame_root_culprit(const struct blame *blame);

#endif
