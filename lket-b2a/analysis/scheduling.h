/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each thread on and off the CPUs, and has each stretch explained as it ends. */
#ifndef LKET_SCHEDULING_H
#define LKET_SCHEDULING_H

#include "analysis/state.h"

#define SWITCHES_KEPT 64

struct cpu {
	/* The I/O that has just ended here, until the CPU is seen to do something else. */
	struct bio *last_ended;
	enum lket_context ended_in;

	struct {
		uint64_t until;
		struct identity task;
	} ran[SWITCHES_KEPT];
	uint64_t switches;
	struct identity current;
};

extern const struct handler scheduling_handlers[];

/* NULL for an event that has no CPU. */
struct cpu *cpu_of(struct analysis *analysis, uint32_t number);
void cpus_free(struct analysis *analysis);

/* The event shows that the thread is on a CPU, whatever was believed. */
void scheduling_saw_running(struct analysis *analysis, struct thread *thread,
			    const struct event *event);

/* Why a thread that is believed to be running was doing so: unknown if a switch may be missing. */
struct share scheduling_running(struct analysis *analysis, const struct thread *thread);

/* Given to each stretch of another thread that is retold. Takes over the hold on its blame. */
typedef struct share retelling(void *context, struct share stretch);

/* Tells, up to `until`, what the thread was doing. What it has forgotten is `forgotten`. */
void scheduling_retell(struct analysis *analysis, const struct thread *thread, uint64_t until,
		       struct share forgotten, retelling *change, void *context);

#endif
