/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/timed_io.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/threads.h"

#define TIMEOUT_NS 500000000
#define MOST_STUCK 16

/* It has its own copy of all that a call needs, since it may outlast the caller. */
struct worker {
	sem_t asked, done;
	ssize_t (*call)(struct worker *worker);
	int fd;
	size_t size;
	uint64_t offset;
	struct stat status;
	ssize_t result;
	char bytes[LONGEST_TIMED_READ];
};

static struct worker *present;
static int stuck;

static void *work(void *context)
{
	struct worker *worker = context;

	while (!sem_wait(&worker->asked) || errno == EINTR) {
		if (!worker->call)
			continue;
		worker->result = worker->call(worker);
		worker->call = NULL;
		sem_post(&worker->done);
	}
	return NULL;
}

/* NULL once too many are stuck. */
static struct worker *get_worker(void)
{
	pthread_t thread;

	if (present || stuck == MOST_STUCK)
		return present;
	present = NEW(struct worker);
	sem_init(&present->asked, 0, 0);
	sem_init(&present->done, 0, 0);
	if (!thread_start(&thread, work, present)) {
		stuck = MOST_STUCK;
		present = NULL;
	}
	return present;
}

static ssize_t run(struct worker *worker, ssize_t (*call)(struct worker *worker))
{
	struct timespec deadline = deadline_in(TIMEOUT_NS);

	worker->call = call;
	sem_post(&worker->asked);
	while (sem_clockwait(&worker->done, CLOCK_MONOTONIC, &deadline)) {
		if (errno == EINTR)
			continue;
		stuck++;
		present = NULL;
		return -1;
	}
	errno = 0;
	return worker->result;
}

static ssize_t open_plain_file(struct worker *worker)
{
	int place = open(worker->bytes, O_PATH | O_NOFOLLOW | O_CLOEXEC), fd = -1;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place);

	if (place < 0)
		return -1;
	if (!fstat(place, &worker->status) && S_ISREG(worker->status.st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(place);
	return fd;
}

int timed_open(const char *path, struct stat *status)
{
	struct worker *worker = get_worker();

	if (!worker)
		return -1;
	snprintf(worker->bytes, sizeof(worker->bytes), "%s", path);
	int fd = (int)run(worker, open_plain_file);

	if (fd >= 0)
		*status = worker->status;
	return fd;
}

static ssize_t read_file_part(struct worker *worker)
{
	return pread(worker->fd, worker->bytes, worker->size, (off_t)worker->offset);
}

ssize_t timed_read(int fd, void *to, size_t size, uint64_t offset)
{
	struct worker *worker = get_worker();

	if (!worker)
		return -1;
	worker->fd = fd;
	worker->size = MIN(size, sizeof(worker->bytes));
	worker->offset = offset;
	ssize_t got = run(worker, read_file_part);

	if (got > 0)
		memcpy(to, worker->bytes, (size_t)got);
	return got;
}

static ssize_t close_file(struct worker *worker)
{
	return close(worker->fd);
}

void timed_close(int fd)
{
	struct worker *worker = fd >= 0 ? get_worker() : NULL;

	if (!worker)
		return;
	worker->fd = fd;
	run(worker, close_file);
}
