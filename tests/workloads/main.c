/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

long checked(long result, const char *step)
{
	if (result == -1) {
		perror(step);
		exit(99);
	}
	return result;
}

long number(const char *text)
{
	return strtol(text, NULL, 0);
}

void tell(const char *name, long long value)
{
	dprintf(STDOUT_FILENO, "%s %lld\n", name, value);
}

void pin_to(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	MUST(sched_setaffinity(0, sizeof(only), &only));
}

int wait_for(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, 0));
	return status;
}

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

long sleeps(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

char *map_pages(size_t count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	MUST(pages);
	return pages;
}

void become(const char *name)
{
	MUST(prctl(PR_SET_NAME, name));
	tell(name, gettid());
}

void read_blocks(int fd, long count)
{
	static _Alignas(PAGE) char block[PAGE];

	for (long i = 0; i < count; i++)
		MUST(pread(fd, block, PAGE, 2 * i * PAGE));
}

int main(int count, char **arguments)
{
	const struct workload *lists[] = { task_workloads,     file_workloads,
					   block_workloads,    wait_workloads,
					   lock_workloads,     peer_workloads,
					   resource_workloads, descriptor_workloads,
					   uring_workloads,    server_workloads };

	for (size_t i = 0; count > 1 && i < sizeof(lists) / sizeof(lists[0]); i++) {
		for (const struct workload *workload = lists[i]; workload->name; workload++) {
			if (!strcmp(workload->name, arguments[1])) {
				tell("pid", getpid());
				workload->run(arguments + 2);
				return 0;
			}
		}
	}
	fprintf(stderr, "no such workload\n");
	return 2;
}
