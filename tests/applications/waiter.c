/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits at known places, for the tests of --stacks. They find a line by the comment on it. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noipa))

static volatile int calls;

/* Someone else holds it for a while, or for ever. */
static inline __attribute__((always_inline)) void take_lock(void)
{
	flock(open("lock", O_RDONLY), LOCK_EX); /* the wait */
}

KEPT static void save(void)
{
	volatile char secret[64];

	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = "hunter2!"[i % 8];
	take_lock(); /* the inlined call */
	calls++;
}

KEPT static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile char frame[256] = { 0 };

	if (depth)
		descend(depth - 1);
	else
		save();
	calls += frame[0];
}

KEPT static void *in_thread(void *unused)
{
	save();
	return NULL;
}

KEPT static void on_signal(int number)
{
	save();
	calls++;
}

KEPT static void touch(const char *path)
{
	const volatile char *pages =
		mmap(NULL, 4096, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);

	calls += *pages; /* the fault */
}

KEPT static void spin(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
		for (int i = 0; i < 1000000; i++)
			calls++;
}

int main(int count, char **arguments)
{
	pthread_t thread;

	if (!strcmp(arguments[1], "thread")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(arguments[1], "signal")) {
		signal(SIGUSR2, on_signal);
		raise(SIGUSR2);
	} else if (!strcmp(arguments[1], "touch")) {
		touch(arguments[2]);
	} else if (!strcmp(arguments[1], "spin")) {
		spin();
	} else {
		descend((int)strtol(arguments[1], NULL, 10));
	}
	_exit(0);
}
