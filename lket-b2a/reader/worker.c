/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/worker.h"

/* The usual 8 MiB would count against a limit on the address space. */
#define STACK_SIZE (1 << 20)

static void *work(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (!worker->is_ending) {
		if (worker->done == worker->given) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		unsigned next = worker->done % WORKER_QUEUE;

		pthread_mutex_unlock(&worker->lock);
		worker->jobs[next].run(worker->jobs[next].argument, &worker->error);
		pthread_mutex_lock(&worker->lock);
		worker->done++;
		worker->has_failed = error_is_set(&worker->error);
		pthread_cond_signal(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

/* Returns with the lock held. */
static void wait_for_fewer(struct worker *worker, unsigned jobs, struct error *error)
{
	pthread_mutex_lock(&worker->lock);
	while (worker->given - worker->done >= (worker->has_failed ? 1 : jobs))
		pthread_cond_wait(&worker->changed, &worker->lock);
	if (worker->has_failed)
		error_pass(error, &worker->error);
}

static void start(struct worker *worker)
{
	pthread_attr_t attributes;

	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->changed, NULL);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	worker->is_running = !pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
}

void worker_give(struct worker *worker, job_function *run, void *argument, struct error *error)
{
	if (!worker->is_running)
		start(worker);
	if (!worker->is_running) {
		run(argument, error);
		return;
	}
	wait_for_fewer(worker, WORKER_QUEUE, error);
	worker->jobs[worker->given % WORKER_QUEUE].run = run;
	worker->jobs[worker->given++ % WORKER_QUEUE].argument = argument;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void worker_wait_for_fewer(struct worker *worker, unsigned jobs, struct error *error)
{
	if (!worker->is_running)
		return;
	wait_for_fewer(worker, jobs, error);
	pthread_mutex_unlock(&worker->lock);
}

unsigned worker_jobs_left(struct worker *worker)
{
	if (!worker->is_running)
		return 0;
	pthread_mutex_lock(&worker->lock);
	unsigned left = worker->given - worker->done;

	pthread_mutex_unlock(&worker->lock);
	return left;
}

void worker_end(struct worker *worker)
{
	if (!worker->is_running)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->is_ending = true;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	worker->is_running = false;
}
