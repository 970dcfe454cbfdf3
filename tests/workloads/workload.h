/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Workloads that know what they did. Each prints `name value` lines, against which the tests check
 * the trace. Any step that fails ends the program with status 99.
 */
#ifndef LKET_WORKLOAD_H
#define LKET_WORKLOAD_H

#include <stdint.h>
#include <sys/types.h>

#define PAGE 4096

struct workload {
	const char *name;
	void (*run)(char **arguments);
};

/* Each list ends with an empty entry. */
extern const struct workload task_workloads[], file_workloads[], block_workloads[],
	wait_workloads[], lock_workloads[], peer_workloads[], resource_workloads[],
	descriptor_workloads[], uring_workloads[], server_workloads[];

long checked(long result, const char *step);
#define MUST(step) checked((long)(step), #step)

long number(const char *text);
void tell(const char *name, long long value);
void pin_to(int cpu);
int wait_for(pid_t child);
uint64_t now(void);
char *map_pages(size_t count);

/* How often this process has slept. A disk may be done before a stalled guest waits for it. */
long sleeps(void);

/* Takes that name, and tells its tid under it. */
void become(const char *name);

/* Runs one operation, and returns its result. */
long through_uring(int opcode, int fd, void *buffer, unsigned size);

/* Direct reads, one page each. */
void read_blocks(int fd, long count);

#endif
