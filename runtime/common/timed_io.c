/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/timed_io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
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
	atomic_bool is_settled; /* the call has ended, or has been given up; whichever is first */
	char root[PATH_MAX];
	char bytes[LONGEST_TIMED_READ];
};

static struct worker *present;
static atomic_int stuck;

static ssize_t open_plain_file(struct worker *worker)
{
	struct open_how how = { O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int root = open(worker->root, O_PATH | O_CLOEXEC), fd = -1;

	if (root < 0)
		return -1;
	int place = (int)syscall(SYS_openat2, root, worker->bytes, &how, sizeof(how));
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place);

	close(root);
	if (place < 0)
		return -1;
	if (!fstat(place, &worker->status) && S_ISREG(worker->status.st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(place);
	return fd;
}

static void *work(void *context)
{
	struct worker *worker = context;

	for (;;) {
		if (sem_wait(&worker->asked))
			continue;
		worker->result = worker->call(worker);
		if (atomic_exchange(&worker->is_settled, true))
			break;
		sem_post(&worker->done);
	}
	if (worker->call == open_plain_file && worker->result >= 0)
		close((int)worker->result);
	free(worker);
	stuck--;
	pthread_detach(pthread_self());
	return NULL;
}

/* NULL while too many are stuck. */
static struct worker *get_worker(void)
{
	pthread_t thread;

	if (present || stuck >= MOST_STUCK)
		return present;
	present = NEW(struct worker);
	sem_init(&present->asked, 0, 0);
	sem_init(&present->done, 0, 0);
	if (!thread_start(&thread, work, present)) {
		free(present);
		present = NULL;
	}
	return present;
}

static ssize_t run(struct worker *worker, ssize_t (*call)(struct worker *worker))
{
	struct timespec deadline = deadline_in(TIMEOUT_NS);

	worker->call = call;
	worker->is_settled = false;
	sem_post(&worker->asked);
	while (sem_clockwait(&worker->done, CLOCK_MONOTONIC, &deadline)) {
		if (errno == EINTR || atomic_exchange(&worker->is_settled, true))
			continue;
		stuck++;
		present = NULL;
		return -1;
	}
	errno = 0;
	return worker->result;
}

int timed_open(const char *root, const char *path, struct stat *status)
{
	struct worker *worker = get_worker();

	if (!worker)
		return -1;
	snprintf(worker->root, sizeof(worker->root), "%s", root);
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
