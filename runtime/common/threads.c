/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/threads.h"

#include <errno.h>
#include <signal.h>

#define SECOND 1000000000

bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	int failure = pthread_create(thread, &attributes, run, argument);

	pthread_attr_destroy(&attributes);
	errno = failure;
	return !failure;
}

struct timespec deadline_in(uint64_t ns)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	ns += (uint64_t)now.tv_nsec;
	return (struct timespec){ now.tv_sec + (time_t)(ns / SECOND), (long)(ns % SECOND) };
}

bool thread_join_within(pthread_t thread, uint64_t ns, void **result)
{
	struct timespec deadline = deadline_in(ns);

	return !pthread_clockjoin_np(thread, result, CLOCK_MONOTONIC, &deadline);
}
