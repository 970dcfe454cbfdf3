/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each thread of a server has done on its sockets, and when it had nothing to do. That is all
 * that shows which request a thread was working on at a time.
 *
 * A thread is taken to work on the request that it has last read, or whose query's answer it has.
 * That is sure only until it sleeps or reads for another. After that it is a guess, which may say
 * for whom a busy thread worked, but never makes any work a request's own.
 */
#ifndef LKET_EXPLAIN_SERVER_STEPS_H
#define LKET_EXPLAIN_SERVER_STEPS_H

#include "model/model.h"

enum step_kind {
	STEP_READ,   /* of a request */
	STEP_SEND,   /* of an answer */
	STEP_ASK,    /* a query is sent, or its connection opened */
	STEP_ANSWER, /* to a query is read */
	STEP_SLEEP,
	STEP_WAKE,
};

/* A sleep for storage, a file lock, a child or a set time is part of the work, and no step. */
enum sleep_kind {
	SLEEP_IN_LOOP, /* for any of many descriptors, or in a thread whose calls are not seen */
	SLEEP_ON_FUTEX,
	SLEEP_ON_SOCKET,
};

struct server_step {
	uint64_t at;
	uint64_t since;	    /* when the thread turned to that request */
	uint64_t woke_at;   /* its latest wake-up, or 0 */
	uint64_t marked_at; /* its latest step on a socket, or hand-over to its event loop */
	uint64_t idle_ns;   /* in all its sleeps in an event loop that no task has ended */
	uint32_t turn;	    /* the id of the request that it has worked on from here, or 0 */
	uint32_t other;	    /* an answer's number, a sent turn's id, or a waker of its process, by
			       serial */
	uint8_t kind, sleep_kind;
	bool is_only_input; /* it has read for no other since it last sent or slept */
};

struct server_thread {
	VECTOR(struct server_step) steps;
	uint32_t sure_turn; /* or 0 */
	uint32_t inputs;
	uint64_t first_connection;
	bool has_many_connections;
};

struct server_steps {
	const struct model *model;
	struct map by_serial, servers; /* the latter by pid */
	size_t count;		       /* of the steps since old ones were last forgotten */
	uint64_t forgot_at, horizon;   /* steps before the latter are gone */
};

struct server_steps *server_steps_create(const struct model *model);
void server_steps_destroy(struct server_steps *steps);

/* Returns -1 for a sleep in that call, which may be NULL, if it is part of the thread's work. */
int kind_of_sleep(const struct call *call);

/* NULL if it has none. */
static inline struct server_thread *server_thread_of(const struct server_steps *steps,
						     uint32_t serial)
{
	return map_get(&steps->by_serial, serial);
}

/* NULL if it has none yet. */
static inline const struct server_step *server_last_step(const struct server_thread *thread)
{
	return thread->steps.count ? &thread->steps.items[thread->steps.count - 1] : NULL;
}

/* NULL unless its process has read a request, or `is_serving` says that it does so now. */
struct server_thread *server_thread_for(struct server_steps *steps, const struct task *task,
					bool is_serving);

/* `step` has its time and its kind, and its turn and its `other` if it has those. */
void server_steps_add(struct server_steps *steps, struct server_thread *thread,
		      struct server_step step);

/* The latest step up to that time, and the first after it. NULL if there is none. */
const struct server_step *server_step_before(const struct server_steps *steps,
					     struct thread_moment moment);
const struct server_step *server_step_after(const struct server_steps *steps,
					    struct thread_moment moment);

/* Returns the request that the thread worked on then, or 0, and sets for how long it did. */
uint32_t server_turn_at(const struct server_steps *steps, struct thread_moment moment,
			struct period *period);

#endif
