/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ranks the processes and services of a machine, each by its own clock. So a batch job with many
 * busy threads counts for no more than a server with one. docs/why.md has the rules.
 */
#ifndef LKET_REPORT_WAITERS_H
#define LKET_REPORT_WAITERS_H

#include "report/breakdown.h"

enum grouping {
	GROUPED_BY_PROCESS,
	GROUPED_BY_CONTAINER,
	GROUPINGS
};

static const char *const grouping_names[GROUPINGS] = { "process", "container" };

/* Some waits of one waiter. */
struct waits {
	struct breakdown breakdown; /* summed over its threads */
	uint64_t ns;	     /* for how long at least one of its threads was in such a wait */
	uint64_t longest_ns; /* of their operations */
	uint64_t covered_until;
};

/* From the first in the ranking to the last. */
enum standing {
	STANDS_OUT_BY_OTHERS, /* another process, or a limit, has held it up */
	STANDS_OUT,
	STANDS_USUAL,
	STANDS_SET_ASIDE, /* it has been stopped since before the trace */
};

struct waiter {
	struct text *name;
	uint32_t pid;	     /* 0 unless it is a single process */
	struct waits all;    /* only in a live view */
	struct waits stalls; /* those that are too long to be usual for their kind */
	uint64_t by_others_ns, set_aside_ns;
	uint64_t busy_ns; /* its threads' time that was not idle; 0 in a live view */

	/* From waiters_ranked() on. */
	uint64_t clock_ns;
	enum standing standing;
};

typedef VECTOR(struct waiter *) waiter_list;

/* A zeroed one is empty. */
struct waiters {
	struct map by_key[GROUPINGS];
	bool is_live; /* it then has every wait, and a row for each pid */
};

/* A part of an operation's time. */
struct waited {
	struct share share;
	uint64_t end;
	uint64_t inside_ns; /* of the share, what lies in the time that is being ranked */
};

/* `operation_ns` is all of its counted time. */
void waiters_add(struct waiters *waiters, const struct operation *operation, uint64_t operation_ns,
		 struct waited part);
void waiters_add_operation(struct waiters *waiters, const struct operation *operation, uint64_t ns);
void waiters_add_thread_time(struct waiters *waiters, const struct thread_time *time);
void waiters_free(struct waiters *waiters);

/* `length` is that of the time that is being ranked. The caller frees the list's items. */
waiter_list waiters_ranked(const struct waiters *waiters, enum grouping grouping, uint64_t length);

/* The waits by which it is ranked. */
static inline const struct waits *waiter_waits(const struct waiter *waiter)
{
	return waiter->standing == STANDS_USUAL && waiter->all.breakdown.total ? &waiter->all
									       : &waiter->stalls;
}

/* Starts afresh with its name, and its pid if it has one. */
struct value waiter_name(struct words *words, const struct waiter *waiter);

/*
 * Starts afresh with such as "backup held up 3 of them: db, web and mail", for the culprit that is
 * behind most of those that stand out. NULL unless it is behind several.
 */
struct value waiters_shared_culprit(struct words *words, const waiter_list *ranked);

#endif
