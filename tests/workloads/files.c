/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads of file syscalls. Each runs in the folder that it is given. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static void files(char **arguments)
{
	char bytes[100] = { 0 };
	int ends[2];

	MUST(chdir(arguments[0]));
	int fd = (int)MUST(open("first", O_RDWR | O_CREAT | O_TRUNC, 0600));

	tell("fd", fd);
	MUST(write(fd, bytes, 77));
	MUST(pwrite(fd, bytes, 55, 5000000000));
	MUST(lseek(fd, -3, SEEK_END));
	MUST(dup2(fd, 40));
	MUST(pread(40, bytes, 11, 70));
	MUST(syscall(SYS_renameat2, AT_FDCWD, "first", AT_FDCWD, "second", 0));
	pid_t child = (pid_t)MUST(fork());

	if (!child)
		_exit(fdatasync(40));
	wait_for(child);
	MUST(unlink("second"));
	MUST(ftruncate(fd, 9));
	open("missing", O_RDONLY);
	MUST(pipe(ends));
	MUST(write(ends[1], bytes, 33));
	MUST(write((int)MUST(eventfd(0, 0)), bytes, 8));
}

static void remove_folder(const char *path)
{
	syscall(SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

static void awkward_paths(char **arguments)
{
	static const char cold[] = "not-paged-in", last[] = "ends-with-its-page";
	char *pages = map_pages(2), *longest = map_pages(2);

	MUST(chdir(arguments[0]));
	int fd = (int)MUST(open("holder", O_RDWR | O_CREAT, 0600));

	MUST(write(fd, cold, sizeof(cold)));
	char *untouched = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);

	MUST(untouched);
	MUST(munmap(pages + PAGE, PAGE));
	memcpy(pages + PAGE - sizeof(last), last, sizeof(last));
	memset(longest + 100, 'p', 4095);
	remove_folder(untouched);
	remove_folder(pages + PAGE - sizeof(last));
	remove_folder(pages + PAGE);
	remove_folder("");
	remove_folder(longest + 100);
	remove_folder("q\"u'o\n\033[31m\xff");
}

#ifdef __x86_64__
static long call_i386(long call, long first, long second, long third, long fourth, long fifth)
{
	asm volatile("int $0x80"
		     : "+a"(call)
		     : "b"(first), "c"(second), "d"(third), "S"(fourth), "D"(fifth)
		     : "memory", "r8", "r9", "r10", "r11");
	return call;
}

/* Number 3 through both ABIs, and an offset in two halves. */
static void two_abis(char **arguments)
{
	static char bytes[16]; /* below 4 GiB, in a static program */
	int fd = (int)MUST(open("/dev/zero", O_RDONLY));

	tell("fd", fd);
	tell("read", call_i386(3, fd, (long)bytes, 13, 0, 0));
	tell("pread", call_i386(180, fd, (long)bytes, 14, 5, 1));
	MUST(syscall(3, fd));
	syscall(100000);
}
#endif

const struct workload file_workloads[] = {
	{ "files", files },
	{ "awkward-paths", awkward_paths },
#ifdef __x86_64__
	{ "two-abis", two_abis },
#endif
	{ 0 },
};
