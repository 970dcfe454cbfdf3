/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls between and around two markers, and fsync from two places. Build it with -O0. */
#include <fcntl.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's own wrapper has no frame, and may or may not have a name. */
static void flush_file(long fd)
{
	long number = SYS_fsync;

	__asm__ volatile("syscall" : "+a"(number) : "D"(fd) : "rcx", "r11", "memory");
}

static void save_journal(int fd)
{
	flush_file(fd);
}

static void save_table(int fd)
{
	flush_file(fd);
}

int main(int count, char **arguments)
{
	int fd = open(count > 1 ? arguments[1] : "saved", O_WRONLY | O_CREAT, 0600);

	for (int round = 0; round < 2; round++) {
		getppid();
		DTRACE_PROBE(saver, batch__start);
		for (int i = 0; i < 3; i++)
			save_journal(fd);
		DTRACE_PROBE(saver, batch__done);
		getppid();
	}
	save_table(fd);
	return fd < 0;
}
