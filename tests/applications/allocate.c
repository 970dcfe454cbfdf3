/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocates three times as much from one function as from another, and sleeps likewise. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone, used)) static

static void *volatile kept;

APART void much(void)
{
	kept = malloc(3000);
	free(kept);
}

APART void little(void)
{
	kept = malloc(1000);
	free(kept);
}

APART void long_nap(void)
{
	usleep(150000);
	kept = NULL;
}

APART void short_nap(void)
{
	usleep(50000);
	kept = NULL;
}

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

APART void work(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		much();
		little();
	}
	long long start = now(CLOCK_MONOTONIC), ran_before = now(CLOCK_THREAD_CPUTIME_ID);

	long_nap();
	short_nap();
	long long ran = now(CLOCK_THREAD_CPUTIME_ID) - ran_before;

	/* Unlike stdout, stderr allocates no buffer. */
	fprintf(stderr, "%lld %lld\n", ran, now(CLOCK_MONOTONIC) - start);
}

int main(int count, char **arguments)
{
	work(count > 1 ? atoi(arguments[1]) : 0);
	kept = NULL;
	return 0;
}
