/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits at known places, for the tests of --stacks. They find a line by the comment on it. */
#define _GNU_SOURCE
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

KEPT static void interrupt_on_another_stack(void)
{
	stack_t stack = { malloc(65536), 0, 65536 };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

	sigaltstack(&stack, NULL);
	sigaction(SIGUSR2, &action, NULL);
	raise(SIGUSR2);
	calls++;
}

/* As a program does to put its code in huge pages. */
static void move_code(void)
{
	extern char etext[];
	char *start = (char *)save - ((size_t)save & 4095);
	size_t size = ((size_t)(etext - start) + 4095) & ~(size_t)4095;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(memcpy(copy, start, size), size, PROT_READ | PROT_EXEC);
	mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
}

KEPT static void read_clock(void)
{
	struct timespec now;

	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void fill_pages(void)
{
	static char pages[1 << 24];
	int zeros = open("/dev/zero", O_RDONLY);

	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		calls += read(zeros, pages, sizeof(pages)) > 0; /* the work in the kernel */
}

KEPT static void nap_often(void)
{
	for (int i = 0; i < 12; i++)
		usleep(100);
}

KEPT static void nap_seldom(void)
{
	usleep(600);
	calls++;
}

static void *nap_for_ever(void *unused)
{
	while (!usleep(10000))
		continue;
	return NULL;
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
	} else if (!strcmp(arguments[1], "altstack")) {
		interrupt_on_another_stack();
	} else if (!strcmp(arguments[1], "moved")) {
		move_code();
		descend(0);
	} else if (!strcmp(arguments[1], "clock")) {
		read_clock();
	} else if (!strcmp(arguments[1], "fill")) {
		fill_pages();
	} else if (!strcmp(arguments[1], "naps")) {
		for (int i = 0; i < 600; i++) {
			nap_often();
			nap_seldom();
		}
	} else if (!strcmp(arguments[1], "leader-gone")) {
		pthread_create(&thread, NULL, nap_for_ever, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(arguments[1], "touch")) {
		touch(arguments[2]);
	} else if (!strcmp(arguments[1], "spin")) {
		spin();
	} else {
		descend((int)strtol(arguments[1], NULL, 10));
	}
	_exit(0);
}
