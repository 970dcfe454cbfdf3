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

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

APART void work(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		much();
		little();
	}
	long long start = now();

	long_nap();
	short_nap();
	/* Unlike stdout, stderr allocates no buffer. */
	fprintf(stderr, "napped %lld\n", now() - start);
}

int main(int count, char **arguments)
{
	/* The recorder learns the pages of a stack one by one, and takes its time to name it. */
	for (int i = 0; i < 8; i++)
		usleep(10000);
	work(count > 1 ? atoi(arguments[1]) : 0);
	kept = NULL;
	return 0;
}
