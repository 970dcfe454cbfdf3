/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads of calls with two descriptors, vectors or a directory, and of files in no folder. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workload.h"

/* FOLDER: it has the uncached files `sent` and `copied`, and the folders `from` and `to`. */
static void two_descriptors(char **arguments)
{
	char *bytes = map_pages(1);
	struct iovec vectors[] = { { bytes, 100 }, { bytes, 0 }, { bytes, 23 } };
	int sockets[2], ends[2];

	MUST(chdir(arguments[0]));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	MUST(pipe(ends));
	int sent = (int)MUST(open("sent", O_RDONLY)), copied = (int)MUST(open("copied", O_RDONLY));
	int from = (int)MUST(open("from", O_PATH)), to = (int)MUST(open("to", O_PATH));
	int spliced = (int)MUST(open("spliced", O_WRONLY | O_CREAT | O_SYNC, 0600));
	int copy = (int)MUST(openat(from, "copy", O_RDWR | O_CREAT, 0600));

	tell("sent", sent);
	tell("spliced", spliced);
	long before = sleeps();

	MUST(sendfile(sockets[0], sent, NULL, PAGE));
	tell("sendfile_slept", sleeps() > before);
	MUST(write(ends[1], bytes, PAGE));
	before = sleeps();
	MUST(splice(ends[0], NULL, spliced, NULL, PAGE, 0));
	tell("splice_slept", sleeps() > before);
	before = sleeps();
	MUST(copy_file_range(copied, NULL, copy, NULL, PAGE, 0));
	tell("copy_slept", sleeps() > before);
	MUST(syscall(SYS_renameat2, from, "copy", to, "moved", 0));
	MUST(readv(sent, vectors, 3));
	MUST(pwritev(copy, vectors, 1, 7));
	MUST(sendmsg(sockets[0], &(struct msghdr){ .msg_iov = vectors + 1, .msg_iovlen = 2 }, 0));
	syscall(SYS_writev, copy, NULL, 2);
}

/* Calls lseek() on each, after printing what /proc calls it. */
static void pseudo_files(char **arguments)
{
	const long all[] = { MUST(syscall(SYS_pidfd_open, getpid(), 0)),
			     MUST(open("/proc/self/ns/net", O_RDONLY)),
			     MUST(open("/proc/self/ns/mnt", O_RDONLY)),
			     MUST(memfd_create("scratch", 0)),
			     MUST(eventfd(0, 0)),
			     MUST(timerfd_create(CLOCK_MONOTONIC, 0)) };

	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++) {
		char link[32], name[64] = "";

		snprintf(link, sizeof(link), "/proc/self/fd/%ld", all[i]);
		MUST(readlink(link, name, sizeof(name) - 1));
		dprintf(STDOUT_FILENO, "called: %s\n", name);
		lseek((int)all[i], 77, SEEK_SET);
	}
}

/* COUNT: writes that often, to eight event descriptors in turn. */
static void counters(char **arguments)
{
	int fds[8];

	for (int i = 0; i < 8; i++)
		fds[i] = (int)MUST(eventfd(0, 0));
	for (long i = 0; i < number(arguments[0]); i++)
		MUST(eventfd_write(fds[i % 8], 1));
}

/* NAME FILE FIRST COUNT: under that name, reads every other page through the cache. */
static void named_reads(char **arguments)
{
	int fd = (int)MUST(open(arguments[1], O_RDONLY));
	char *buffer = map_pages(1);

	become(arguments[0]);
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (long i = 0; i < number(arguments[3]); i++)
		MUST(pread(fd, buffer, PAGE, (number(arguments[2]) + 2 * i) * PAGE));
}

/* FOLDER COUNT: makes more files than the recorders have slots. Each is sought to its number. */
static void many_files(char **arguments)
{
	long count = number(arguments[1]);

	MUST(chdir(arguments[0]));
	for (long i = 0; i < 2 * count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "%ld", i % count);
		int fd = (int)MUST(open(name, O_RDONLY | O_CREAT, 0600));

		MUST(lseek(fd, i % count, SEEK_SET));
		close(fd);
	}
}

/* DESCRIPTOR COUNT: reads 64 cached bytes of a new file, through that descriptor. */
static void small_reads(char **arguments)
{
	int file = (int)MUST(open("cached", O_RDWR | O_CREAT, 0600));
	int fd = (int)MUST(dup2(file, (int)number(arguments[0])));
	long count = number(arguments[1]);
	char *bytes = map_pages(1);

	MUST(write(fd, bytes, PAGE));
	uint64_t start = now();

	for (long i = 0; i < count; i++)
		MUST(pread(fd, bytes, 64, i % 64 * 64));
	tell("ns", (long long)(now() - start));
}

/* Reads so many bytes twice, so that the second read may find the file among the recent ones. */
static void read_twice(int fd, size_t size)
{
	char bytes[8];

	MUST(pread(fd, bytes, size, 0));
	MUST(pread(fd, bytes, size, 0));
}

/* FD COUNT: each read of that descriptor asks for as many bytes as its file's name says. */
static void changing_files(char **arguments)
{
	int fd = (int)number(arguments[0]), other = (int)MUST(open("3", O_RDWR | O_CREAT, 0600));

	for (long left = number(arguments[1]); left; left--) {
		int first = (int)MUST(open("1", O_RDWR | O_CREAT, 0600));

		read_twice((int)MUST(dup2(first, fd)), 1);
		MUST(rename("1", "2"));
		read_twice(fd, 2);
		read_twice((int)MUST(dup2(other, fd)), 3);
		MUST(close(first));
	}
}

const struct workload descriptor_workloads[] = {
	{ "changing-files", changing_files },
	{ "two-descriptors", two_descriptors },
	{ "pseudo-files", pseudo_files },
	{ "named-reads", named_reads },
	{ "many-files", many_files },
	{ "small-reads", small_reads },
	{ "counters", counters },
	{ 0 },
};
