/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocates three times as much from one function as from another, and sleeps likewise. */
#include <stdlib.h>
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

APART void work(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		much();
		little();
	}
	long_nap();
	short_nap();
	kept = NULL;
}

int main(int count, char **arguments)
{
	work(count > 1 ? atoi(arguments[1]) : 0);
	kept = NULL;
	return 0;
}
