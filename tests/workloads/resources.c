/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads that need memory, a CPU or a file system. They keep the name they are run under. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static void tell_time_since(uint64_t start)
{
	tell("ns", (long long)(now() - start));
}

/* FILE KIB ROUNDS MS [ahead]: reads the start of a file through the cache, and pauses. */
static void cached_reads(char **arguments)
{
	enum {
		PIECE = 16 * PAGE
	};
	int fd = (int)MUST(open(arguments[0], O_RDONLY));
	char *buffer = map_pages(PIECE / PAGE);

	if (!arguments[4])
		MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
	for (long i = 0; i < number(arguments[2]); i++) {
		for (long at = 0; at < number(arguments[1]) << 10; at += PIECE)
			MUST(pread(fd, buffer, PIECE, at));
		usleep((useconds_t)number(arguments[3]) * 1000);
	}
}

/* DEVICE COUNT KIB: before each direct read, takes that much more memory and fills it. */
static void grows(char **arguments)
{
	int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	size_t size = (size_t)number(arguments[2]) << 10;
	uint64_t start = now();

	for (long i = 0; i < number(arguments[1]); i++) {
		memset(map_pages(size / PAGE), 1, size);
		read_blocks(fd, 1);
	}
	tell_time_since(start);
}

/* KIB FILE: fills that much memory, has it pushed to swap by writing to the file, and reads it. */
static void swaps(char **arguments)
{
	size_t size = (size_t)number(arguments[0]) << 10;
	volatile char *pages = memset(map_pages(size / PAGE), 1, size);
	int fd = (int)MUST(open(arguments[1], O_WRONLY));

	if (!MUST(fork())) {
		become("pusher");
		MUST(munmap((char *)pages, size));
		_exit(write(fd, "64M", 3) < 0);
	}
	wait_for(-1);
	sleep(1);
	for (size_t at = 0; at < size; at += PAGE)
		(void)pages[at];
}

/* FILE COUNT BYTES [direct|sync]: writes in turn over 32 MiB. With `sync`, each is synced. */
static void writes(char **arguments)
{
	long size = number(arguments[2]);
	const char *how = arguments[3] ? arguments[3] : "";
	int fd = (int)MUST(open(
		arguments[0], O_WRONLY | O_CREAT | (!strcmp(how, "direct") ? O_DIRECT : 0), 0600));
	char *bytes = map_pages((size_t)size / PAGE + 1);
	uint64_t start = now();

	for (long i = 0; i < number(arguments[1]); i++) {
		MUST(pwrite(fd, bytes, (size_t)size, i * size % (32 << 20)));
		if (!strcmp(how, "sync"))
			MUST(fsync(fd));
	}
	tell_time_since(start);
}

/* Until it is killed, sends itself datagrams, which the kernel receives where RPS says. */
static void datagrams(char **arguments)
{
	struct sockaddr_in port = { AF_INET, htons(7001), { htonl(INADDR_LOOPBACK) } };
	int fd = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	char *bytes = map_pages(16);

	MUST(bind(fd, (struct sockaddr *)&port, sizeof(port)));
	MUST(setsockopt(fd, IPPROTO_UDP, UDP_SEGMENT, &(int){ 1000 }, sizeof(int)));
	for (;; usleep(1000))
		MUST(sendto(fd, bytes, 60000, 0, (struct sockaddr *)&port, sizeof(port)));
}

/* COUNT CALLS: sleeps briefly that often, and each time then makes so many calls. */
static void bursts(char **arguments)
{
	for (long i = 0; i < number(arguments[0]); i++) {
		usleep(2000);
		for (long j = 0; j < number(arguments[1]); j++)
			getppid();
	}
}

/* COUNT US: makes the very same call that often, with nothing between. Tells how many slept. */
static void same_sleeps(char **arguments)
{
	const struct timespec moment = { .tv_nsec = 1000 * number(arguments[1]) };
	long count = number(arguments[0]), before = sleeps();

	while (count--)
		nanosleep(&moment, NULL);
	tell("slept", sleeps() - before);
}

const struct workload resource_workloads[] = {
	{ "same-sleeps", same_sleeps },
	{ "bursts", bursts },
	{ "cached-reads", cached_reads },
	{ "grows", grows },
	{ "swaps", swaps },
	{ "writes", writes },
	{ "datagrams", datagrams },
	{ 0 },
};
