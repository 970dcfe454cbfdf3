/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads of block I/O. */
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <scsi/sg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload.h"

/* DEVICE COUNT BYTES [FIRST]: direct reads, the i-th at FIRST + 2 * i * BYTES. */
static void reads(char **arguments)
{
	long count = number(arguments[1]), size = number(arguments[2]);
	long first = arguments[3] ? number(arguments[3]) : 0, failed = 0;
	int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	char *buffer = map_pages((size_t)size / PAGE + 1);
	uint64_t start = now();

	for (long i = 0; i < count; i++)
		failed += pread(fd, buffer, (size_t)size, first + 2 * i * size) != size;
	tell("ns", (long long)(now() - start));
	tell("failed", failed);
}

/* DEVICE: a synced write, a cache flush, a discard and a passthrough command. */
static void other_operations(char **arguments)
{
	int fd = (int)MUST(open(arguments[0], O_RDWR | O_DIRECT | O_DSYNC));
	uint64_t range[] = { 1 << 20, 1 << 16 };
	unsigned char test_unit_ready[6] = { 0 };
	struct sg_io_hdr command = { .interface_id = 'S',
				     .dxfer_direction = SG_DXFER_NONE,
				     .cmd_len = sizeof(test_unit_ready),
				     .cmdp = test_unit_ready };

	MUST(pwrite(fd, map_pages(2), 2L * PAGE, 16L * PAGE));
	MUST(fsync(fd));
	MUST(ioctl(fd, BLKDISCARD, range));
	MUST(ioctl(fd, SG_IO, &command));
}

static void *read_for_ever(void *device)
{
	int fd = (int)MUST(open(device, O_RDONLY | O_DIRECT));
	char *buffer = map_pages(1);

	for (unsigned seed = (unsigned)gettid();;)
		MUST(pread(fd, buffer, PAGE, (long)(rand_r(&seed) % 4096) * 2 * PAGE));
	return NULL;
}

/* DEVICE THREADS: keeps that many reads in flight until it is killed. */
static void flood(char **arguments)
{
	pthread_t thread;

	MUST(prctl(PR_SET_NAME, "hog"));
	for (long i = 1; i < number(arguments[1]); i++)
		pthread_create(&thread, NULL, read_for_ever, arguments[0]);
	read_for_ever(arguments[0]);
}

/* Spins for 40 ms and sleeps for 3, until it is killed. */
static void spin(char **arguments)
{
	MUST(prctl(PR_SET_NAME, "hog"));
	for (;; usleep(3000))
		for (uint64_t end = now() + 40000000; now() < end;)
			continue;
}

/* FOLDER COUNT: before each of our small synced writes, another process dirties 2 MB. */
static void syncs(char **arguments)
{
	char *bytes = map_pages(512);

	MUST(chdir(arguments[0]));
	int own = (int)MUST(open("small", O_WRONLY | O_CREAT, 0600));
	int other = (int)MUST(open("large", O_WRONLY | O_CREAT, 0600));

	for (long i = 0; i < number(arguments[1]); i++) {
		pid_t child = (pid_t)MUST(fork());

		if (!child) {
			MUST(prctl(PR_SET_NAME, "hog"));
			_exit(write(other, bytes, 512L * PAGE) < 0);
		}
		wait_for(child);
		MUST(write(own, bytes, PAGE));
		MUST(fsync(own));
	}
}

/* DEVICE COUNT: direct reads of a page. Tells how many of them slept. */
static void watched_reads(char **arguments)
{
	int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	char *buffer = map_pages(1);
	long slept = 0;

	for (long i = 0; i < number(arguments[1]); i++) {
		long before = sleeps();

		MUST(pread(fd, buffer, PAGE, 2 * i * PAGE));
		slept += sleeps() > before;
	}
	tell("reads_slept", slept);
}

/* FILE COUNT: faults in that many of its pages, with no read-ahead. Tells how many slept. */
static void touch_mapped(char **arguments)
{
	size_t size = (size_t)number(arguments[1]) * 32 * PAGE;
	int fd = (int)MUST(open(arguments[0], O_RDONLY));
	volatile char *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	long slept = 0;

	MUST(pages);
	MUST(madvise((char *)pages, size, MADV_RANDOM));
	for (size_t at = 0; at < size; at += 32L * PAGE) {
		long before = sleeps();

		(void)pages[at];
		slept += sleeps() > before;
	}
	tell("slept", slept);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *wait_for_lock(void *unused)
{
	tell("waiter", gettid());
	pthread_mutex_lock(&lock);
	return NULL;
}

/* As `reads`, while holding a lock that another thread wants. */
static void reads_under_lock(char **arguments)
{
	pthread_t thread;

	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, wait_for_lock, NULL);
	reads(arguments);
	pthread_mutex_unlock(&lock);
	pthread_join(thread, NULL);
}

const struct workload block_workloads[] = {
	{ "flood", flood },
	{ "spin", spin },
	{ "syncs", syncs },
	{ "touch-mapped", touch_mapped },
	{ "reads-under-lock", reads_under_lock },
	{ "reads", reads },
	{ "watched-reads", watched_reads },
	{ "other-operations", other_operations },
	{ 0 },
};
