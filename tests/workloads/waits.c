/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Workloads in which one task, named `victim`, waits for another, named `holder`. The victim times
 * its own waits, and tells their sum as `waited`.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload.h"

#define IDLE_THREADS 8

/* The two sides take turns, so that the victim finds the lock taken on a machine of any speed. */
struct duel {
	sem_t taken, done;
	pthread_mutex_t mutex;
	const char *path;
	long rounds;
	int command; /* of fcntl(), or 0 for flock() */
	void (*lock)(struct duel *duel, int fd, bool on);
};

static struct duel *duel_of(char **arguments)
{
	struct duel *duel =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(duel);
	*duel = (struct duel){ .mutex = PTHREAD_MUTEX_INITIALIZER,
			       .path = arguments[0],
			       .rounds = number(arguments[1]) };
	MUST(sem_init(&duel->taken, 1, 0));
	MUST(sem_init(&duel->done, 1, 0));
	return duel;
}

static void lock_file(struct duel *duel, int fd, bool on)
{
	MUST(duel->command
		     ? fcntl(fd, duel->command, &(struct flock){ .l_type = on ? F_WRLCK : F_UNLCK })
		     : flock(fd, on ? LOCK_EX : LOCK_UN));
}

static void lock_mutex(struct duel *duel, int fd, bool on)
{
	(on ? pthread_mutex_lock : pthread_mutex_unlock)(&duel->mutex);
}

static void *be_victim(void *context)
{
	struct duel *duel = context;
	int fd = (int)MUST(open(duel->path, O_RDWR | O_CREAT, 0600));
	uint64_t waited = 0;

	become("victim");
	for (long i = 0; i < duel->rounds; i++) {
		MUST(sem_wait(&duel->taken));
		uint64_t start = now();

		duel->lock(duel, fd, true);
		waited += now() - start;
		duel->lock(duel, fd, false);
		MUST(sem_post(&duel->done));
	}
	tell("waited", (long long)waited);
	return NULL;
}

static void hold_each_round(struct duel *duel, int fd, void (*work)(int fd, long count))
{
	become("holder");
	for (long i = 0; i < duel->rounds; i++) {
		duel->lock(duel, fd, true);
		MUST(sem_post(&duel->taken));
		work(fd, 3);
		duel->lock(duel, fd, false);
		MUST(sem_wait(&duel->done));
	}
}

static void write_and_sync(int fd, long unused)
{
	MUST(write(fd, "entry\n", 6));
	MUST(fsync(fd));
}

/* FILE ROUNDS flock|fcntl|ofd: the holder, another process, writes and syncs under the lock. */
static void file_lock(char **arguments)
{
	struct duel *duel = duel_of(arguments);

	duel->lock = lock_file;
	duel->command = !strcmp(arguments[2], "fcntl") ? F_SETLKW
			: !strcmp(arguments[2], "ofd") ? F_OFD_SETLKW
						       : 0;
	pid_t victim = (pid_t)MUST(fork());

	if (!victim)
		_exit(be_victim(duel) != NULL);
	hold_each_round(duel, (int)MUST(open(duel->path, O_RDWR | O_CREAT, 0600)), write_and_sync);
	wait_for(victim);
}

/* DEVICE ROUNDS: the holder, another thread, reads under a pthread mutex. */
static void mutex(char **arguments)
{
	struct duel *duel = duel_of(arguments);
	pthread_t victim;

	duel->lock = lock_mutex;
	pthread_create(&victim, NULL, be_victim, duel);
	hold_each_round(duel, (int)MUST(open(duel->path, O_RDONLY | O_DIRECT)), read_blocks);
	pthread_join(victim, NULL);
}

/* FILE ROUNDS: small buffered appends, while the holder's direct ones hold the inode's lock. */
static void appends(char **arguments)
{
	struct duel *duel = duel_of(arguments);
	pid_t victim = (pid_t)MUST(fork());
	int fd = (int)MUST(
		open(duel->path, O_WRONLY | O_CREAT | O_APPEND | (victim ? O_DIRECT : 0), 0600));
	char *block = map_pages(1);

	become(victim ? "holder" : "victim");
	for (long i = 0; i < duel->rounds; i++) {
		MUST(victim ? sem_post(&duel->taken) : sem_wait(&duel->taken));
		if (!victim)
			usleep(10000);
		MUST(write(fd, block, PAGE));
		MUST(victim ? sem_wait(&duel->done) : sem_post(&duel->done));
	}
	if (victim)
		wait_for(victim);
}

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	sem_t started;
	volatile bool is_over;
	int pipe[2];
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static void *be_idle(void *kind)
{
	struct epoll_event event = { .events = EPOLLIN };
	int events = (int)MUST(epoll_create1(0));

	MUST(prctl(PR_SET_NAME, "idler"));
	MUST(epoll_ctl(events, EPOLL_CTL_ADD, pool.pipe[0], &event));
	MUST(sem_post(&pool.started));
	while (!pool.is_over && (long)kind == 0)
		usleep(20000);
	if ((long)kind == 1)
		MUST(epoll_wait(events, &event, 1, -1));
	if ((long)kind == 2)
		MUST(read(pool.pipe[0], &event, 1));
	pthread_mutex_lock(&pool.mutex);
	while (!pool.is_over)
		pthread_cond_wait(&pool.changed, &pool.mutex);
	pthread_mutex_unlock(&pool.mutex);
	return NULL;
}

/* DEVICE COUNT: reads, beside threads that wait for a timer, events, a pipe or work until the end.
 */
static void reads_beside_idlers(char **arguments)
{
	pthread_t threads[IDLE_THREADS];

	MUST(pipe(pool.pipe));
	MUST(sem_init(&pool.started, 0, 0));
	for (long i = 0; i < IDLE_THREADS; i++) {
		pthread_create(&threads[i], NULL, be_idle, (void *)i);
		MUST(sem_wait(&pool.started));
	}
	read_blocks((int)MUST(open(arguments[0], O_RDONLY | O_DIRECT)), number(arguments[1]));
	pthread_mutex_lock(&pool.mutex);
	pool.is_over = true;
	pthread_mutex_unlock(&pool.mutex);
	pthread_cond_broadcast(&pool.changed);
	MUST(close(pool.pipe[1]));
	for (long i = 0; i < IDLE_THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* MS: computes, with no syscall, until that long has passed. */
static void compute(char **arguments)
{
	become("victim");
	for (uint64_t end = now() + (uint64_t)number(arguments[0]) * 1000000; now() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

const struct workload wait_workloads[] = {
	{ "file-lock", file_lock }, { "mutex", mutex },
	{ "appends", appends },	    { "reads-beside-idlers", reads_beside_idlers },
	{ "compute", compute },	    { 0 },
};
