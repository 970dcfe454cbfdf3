/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second thread that does jobs in the order given. A zeroed worker is idle, and has no thread. */
#ifndef LKET_WORKER_H
#define LKET_WORKER_H

#include <pthread.h>

#include "common/message.h"

#define WORKER_QUEUE 8

/* It owns its argument. It is run even after an earlier one has set the error. */
typedef void job_function(void *argument, struct error *error);

struct worker {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool is_running, is_ending;
	unsigned given, done;
	struct {
		job_function *run;
		void *argument;
	} jobs[WORKER_QUEUE];
	struct error error; /* the thread's own */
	bool has_failed;
};

/* These set `*error` once a job has failed. */
void worker_give(struct worker *worker, job_function *run, void *argument, struct error *error);
void worker_wait_for_fewer(struct worker *worker, unsigned jobs, struct error *error);

static inline void worker_wait(struct worker *worker, struct error *error)
{
	worker_wait_for_fewer(worker, 1, error);
}

unsigned worker_jobs_left(struct worker *worker);

/* After worker_wait(). */
void worker_end(struct worker *worker);

#endif
