/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/output_thread.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/threads.h"
#include "record/kernel.h"

#define STALL_NS 2000000000
#define BRIEFLY_NS 50000000

struct job {
	struct job *next;
	void (*run)(void *argument);
	void *argument;
};

struct output_thread {
	pthread_t id;
	pthread_mutex_t lock;
	pthread_cond_t has_changed;
	struct job *first, *last; /* the first stays there while it runs */
	uint64_t busy_since;	  /* with that one, or 0 */
	bool must_end;
};

static void *run_jobs(void *context)
{
	struct output_thread *thread = context;

	pthread_mutex_lock(&thread->lock);
	while (thread->first || !thread->must_end) {
		struct job *job = thread->first;

		if (!job) {
			pthread_cond_wait(&thread->has_changed, &thread->lock);
			continue;
		}
		thread->busy_since = kernel_now();
		pthread_mutex_unlock(&thread->lock);
		job->run(job->argument);
		pthread_mutex_lock(&thread->lock);
		thread->busy_since = 0;
		thread->first = job->next;
		free(job);
		pthread_cond_signal(&thread->has_changed);
	}
	pthread_mutex_unlock(&thread->lock);
	return NULL;
}

struct output_thread *output_thread_start(struct error *error)
{
	struct output_thread *thread = NEW(struct output_thread);

	*thread = (struct output_thread){ .lock = PTHREAD_MUTEX_INITIALIZER,
					  .has_changed = PTHREAD_COND_INITIALIZER };
	if (thread_start(&thread->id, run_jobs, thread))
		return thread;
	error_set(error, "cannot start a thread to write the trace: %m");
	free(thread);
	return NULL;
}

void output_thread_end(struct output_thread *thread)
{
	if (!thread)
		return;
	pthread_mutex_lock(&thread->lock);
	thread->must_end = true;
	pthread_cond_signal(&thread->has_changed);
	pthread_mutex_unlock(&thread->lock);
	pthread_join(thread->id, NULL);
	free(thread);
}

void output_thread_add(struct output_thread *thread, void (*job)(void *argument), void *argument)
{
	struct job *added = NEW(struct job);

	*added = (struct job){ NULL, job, argument };
	pthread_mutex_lock(&thread->lock);
	*(thread->first ? &thread->last->next : &thread->first) = added;
	thread->last = added;
	pthread_mutex_unlock(&thread->lock);
	pthread_cond_signal(&thread->has_changed);
}

bool output_thread_wait(struct output_thread *thread)
{
	struct timespec deadline = deadline_in(BRIEFLY_NS);

	pthread_mutex_lock(&thread->lock);
	if (thread->first)
		pthread_cond_clockwait(&thread->has_changed, &thread->lock, CLOCK_MONOTONIC,
				       &deadline);
	bool is_idle = !thread->first;

	pthread_mutex_unlock(&thread->lock);
	return is_idle;
}

bool output_thread_is_stalled(struct output_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	bool is_stalled = thread->busy_since && kernel_now() - thread->busy_since > STALL_NS;

	pthread_mutex_unlock(&thread->lock);
	return is_stalled;
}
