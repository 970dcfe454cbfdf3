/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Locks with more to them than one holder and one waiter. The names are as in waits.c. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

static char **given;
static pthread_mutex_t mutexes[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t *barrier;
static volatile bool is_over;

static void *populate(void *unused)
{
	size_t size = (size_t)number(given[1]) << 20;

	become("holder");
	for (long i = 0; i < number(given[0]); i++) {
		void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		MUST(pages);
		MUST(munmap(pages, size));
	}
	is_over = true;
	return NULL;
}

/* ROUNDS MIB: maps and unmaps a page, while the holder maps that much with MAP_POPULATE. */
static void unmaps(char **arguments)
{
	pthread_t holder;

	given = arguments;
	pthread_create(&holder, NULL, populate, NULL);
	become("victim");
	for (; !is_over; usleep(5000))
		MUST(munmap(map_pages(1), PAGE));
	pthread_join(holder, NULL);
}

static void take(bool by_file, long which)
{
	if (by_file)
		MUST(flock((int)MUST(open(which ? "b.lock" : "a.lock", O_RDWR | O_CREAT, 0600)),
			   LOCK_EX));
	else
		pthread_mutex_lock(&mutexes[which]);
}

static void *take_both(void *is_holder)
{
	bool by_file = !strcmp(given[0], "flock");

	become(is_holder ? "holder" : "victim");
	take(by_file, is_holder != NULL);
	pthread_barrier_wait(barrier);
	take(by_file, is_holder == NULL);
	return NULL;
}

static void make_barrier(void)
{
	pthread_barrierattr_t shared;

	barrier = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(barrier);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, 2);
}

/* mutex|flock: two threads, or two processes, take two locks in opposite orders. */
static void deadlock(char **arguments)
{
	pthread_t holder;

	given = arguments;
	make_barrier();
	if (!strcmp(given[0], "mutex"))
		pthread_create(&holder, NULL, take_both, arguments);
	else if (!MUST(fork()))
		take_both(arguments);
	take_both(NULL);
}

static void *be_middle(void *unused)
{
	become("middle");
	pthread_mutex_lock(&mutexes[0]);
	pthread_barrier_wait(barrier);
	take(true, 0);
	pthread_mutex_unlock(&mutexes[0]);
	return NULL;
}

/* DEVICE COUNT: waits for the mutex of `middle`, which waits for the file lock of a reader. */
static void lock_chain(char **arguments)
{
	int ready[2];
	pthread_t middle;
	char byte = 0;

	MUST(pipe(ready));
	pid_t holder = (pid_t)MUST(fork());

	if (!holder) {
		become("holder");
		take(true, 0);
		MUST(write(ready[1], &byte, 1));
		read_blocks((int)MUST(open(arguments[0], O_RDONLY | O_DIRECT)),
			    number(arguments[1]));
		_exit(0);
	}
	MUST(read(ready[0], &byte, 1));
	make_barrier();
	pthread_create(&middle, NULL, be_middle, NULL);
	become("victim");
	pthread_barrier_wait(barrier);
	pthread_mutex_lock(&mutexes[0]);
	wait_for(holder);
}

/* FILE DEVICE COUNT: opens a file whose lease the holder gives up only after so many reads. */
static void lease(char **arguments)
{
	int fd = (int)MUST(open(arguments[0], O_RDONLY | O_CREAT, 0600)), number_of_signal;
	sigset_t breaks;

	sigemptyset(&breaks);
	sigaddset(&breaks, SIGIO);
	MUST(sigprocmask(SIG_BLOCK, &breaks, NULL));
	become("holder");
	MUST(fcntl(fd, F_SETLEASE, F_RDLCK));
	pid_t victim = (pid_t)MUST(fork());

	if (!victim) {
		become("victim");
		_exit(open(arguments[0], O_WRONLY) < 0);
	}
	sigwait(&breaks, &number_of_signal);
	read_blocks((int)MUST(open(arguments[1], O_RDONLY | O_DIRECT)), number(arguments[2]));
	MUST(fcntl(fd, F_SETLEASE, F_UNLCK));
	wait_for(victim);
}

const struct workload lock_workloads[] = {
	{ "unmaps", unmaps },
	{ "deadlock", deadlock },
	{ "lock-chain", lock_chain },
	{ "lease", lease },
	{ 0 },
};
