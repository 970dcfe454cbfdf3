/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Uses lket.h, as C and as C++. */
#include <lket.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *respond(void *unused)
{
	usleep(20000);
	LKET_END(request, 8);
	LKET_END(request, 7);
	return unused;
}

int main(void)
{
	char name[16];
	pthread_t thread;

	printf("watched %d\n", (int)LKET_ENABLED(outer));
	fflush(stdout);
	LKET_BEGIN(outer, 0);
	for (int i = 0; i < 2; i++) {
		snprintf(name, sizeof(name), "step %d", i);
		LKET_BEGIN_NAMED(name, 0);
		usleep(10000);
		LKET_END_NAMED(name, 0);
	}
	LKET_END(outer, 0);
	LKET_BEGIN(request, 7);
	LKET_BEGIN(request, 8);
	pthread_create(&thread, NULL, respond, NULL);
	pthread_join(thread, NULL);
	if (fork())
		return wait(NULL) < 0;
	LKET_MARK(in_child, 5);
	return 0;
}
