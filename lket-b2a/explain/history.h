/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The facts that the critical path is made of: each thread's stretches of time, each with its own
 * cause, and with an edge if it was a wait for another task. Nothing here says whether a wait
 * matters.
 *
 * All stretches go into one spool as they end, and those of a thread form a list from the newest
 * back. Each also has a jump to a much earlier one, as in Myers's "An applicative random-access
 * stack". So any time is found in a logarithmic number of steps, and any period is covered by that
 * many jumps. The holders of a lock form such a list too.
 */
#ifndef LKET_EXPLAIN_HISTORY_H
#define LKET_EXPLAIN_HISTORY_H

#include "explain/explanation.h"
#include "explain/labels.h"
#include "explain/spool.h"
#include "model/calls.h"
#include "model/owners.h"
#include "model/threads.h"

/* It begins where the one before it ends. Other stretches go by how many ids earlier they are. */
struct stretch {
	uint64_t end;
	uint64_t label : LABEL_BITS, edge_label : LABEL_BITS, call_label : LABEL_BITS;
	uint32_t previous, jump; /* 0 for the beginning of the list */
	uint32_t target;
	uint16_t requests;
	uint8_t level; /* the jump passes over 2^level - 1 stretches, with this one */
	uint8_t edge_kind : 4, wait_kind : 4;
};

/* Where a thread was in its code; see code_samples.h. */
struct timed_sample {
	uint64_t at;
	struct call_stack *stack;
	struct text *kernel_stack;
	uint64_t period : 63, on_cpu : 1;
};

/* In the order of time. */
typedef VECTOR(struct timed_sample) timed_sample_list;

struct history {
	struct task *task;		    /* NULL once the reader has forgotten it */
	uint64_t serial, parent;	    /* the latter of the thread that started it, or 0 */
	struct actor *actor;		    /* the latest */
	uint64_t begin, end;		    /* of its stretches; both are 0 while it has none */
	uint64_t newest;		    /* the id of that stretch */
	uint64_t slept_until, slept_before; /* the ends of its last two interruptible sleeps */
	enum last_sleep {
		SLEPT_FOR_TASK, /* or for anything else that the trace explains */
		SLEPT_FOR_TIMER,
		SLEPT_FOR_INPUT, /* of which the trace does not show the sender */
	} last_sleep;
	uint64_t exited_at; /* or 0 */
	bool is_reported, was_killed;
	timed_sample_list samples;
	struct call_stack *sleeps_at; /* if that is known before its sleep ends, as in a fault */

	uint64_t last_child, earlier_sibling; /* processes, by serial; the former in a leader */
	uint64_t exit_caller;		      /* in a leader: the thread that ended the process */

	/* The walk's own. */
	uint64_t cursor, cursor_end;
	struct walk_mark {
		const void *walk;
		size_t frame;
	} mark;
};

typedef VECTOR(struct history *) history_list;

struct histories {
	struct threads *threads;
	struct calls *calls;
	const struct owners *owners;
	size_t task_offset;
	struct spool spool;
	struct labels labels;
	struct map by_serial;
	uint64_t window_ns; /* how far back it goes; 0 for the whole trace */
	uint64_t horizon;   /* stretches that end before this are forgotten */
	uint64_t forgotten; /* counts the histories that were freed */
	size_t kept_samples;
	unsigned sample_shift; /* one sample in 2^this is kept */
};

struct histories *histories_create(struct threads *threads, struct calls *calls,
				   const struct owners *owners);
void histories_destroy(struct histories *histories);

/* With all the earlier ones. */
void actors_free(struct actor *actor);

struct history *history_of(struct histories *histories, struct task *task);

/* NULL if it is forgotten. */
static inline struct history *history_by_serial(const struct histories *histories, uint64_t serial)
{
	return serial ? map_get(&histories->by_serial, serial) : NULL;
}

/* In the order in which their threads appeared. The caller frees the list's items. */
history_list histories_in_order(const struct histories *histories);

/* The thread has a new actor from that time on, if its name has changed or `is_new_program`. */
void history_check_name(struct history *history, uint64_t since, bool is_new_program);

/* The explanation is of the thread's period that is ending. */
void history_add(struct histories *histories, const struct thread *thread,
		 const struct explanation *explanation);

/* Gives each idle sleep after the stretch `after` that blame and that edge. Any may be 0. */
void history_revise(struct histories *histories, struct history *history, uint64_t after,
		    struct blame *own, const struct edge *edge);

/* The call label of a kernel worker's present work, or 0 if that is nobody's. */
uint32_t history_owner_label(struct histories *histories, struct task *task);

/* The call label of what the thread is doing now, which has that blame; or 0. */
uint32_t history_call_label(struct histories *histories, const struct thread *thread,
			    const struct blame *blame);

/* Gives the stack to the thread's waits in its present call, which began at `since`. */
void history_add_stack(struct histories *histories, struct task *task, uint64_t since,
		       struct call_stack *stack);

/* Returns the id of a list that is `earlier`, and then `holder` up to `until`. Both may be none. */
uint64_t holder_list_add(struct histories *histories, uint64_t earlier, uint64_t until,
			 struct task *holder);

/* How a record that is about to be added refers to the one with that id. 0 for none. */
static inline uint32_t histories_distance_to(const struct histories *histories, uint64_t id)
{
	return id ? (uint32_t)MIN(histories->spool.next_id - id, UINT32_MAX) : 0;
}

/* Returns false if it is forgotten. */
static inline bool stretch_get(struct histories *histories, uint64_t id, struct stretch *stretch)
{
	const struct stretch *found = spool_get(&histories->spool, id);

	if (found)
		*stretch = *found;
	return found && found->end >= histories->horizon;
}

/* The task's latest wait for anything but a CPU, and its end. No blame unless it is that recent. */
struct share history_last_wait(struct histories *histories, struct task *task, uint64_t since,
			       uint64_t *ended);

#endif
