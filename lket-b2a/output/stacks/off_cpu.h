/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to each stack the time that threads spent off their CPUs in it. A zeroed one is empty. */
#ifndef LKET_OFF_CPU_H
#define LKET_OFF_CPU_H

#include "common/map.h"
#include "reader/event.h"

/* A thread that has left its CPU. */
struct sleeper {
	uint64_t since;
	uint64_t *weight; /* of its stack; NULL until that is known */
	struct identity task;
};

struct off_cpu {
	struct map sleepers;	  /* by tid */
	struct map last_switches; /* their times, by CPU */
	uint64_t missing_switches;
	uint64_t uncertain_ns; /* the most that the weights lack for them */
};

/* Any switch, also one that a filter hides. It comes before off_cpu_begin() for the same event. */
void off_cpu_switch(struct off_cpu *off_cpu, const struct event *event, uint64_t next_tid);

/* The event's thread leaves its CPU, and will be back. */
struct sleeper *off_cpu_begin(struct off_cpu *off_cpu, const struct event *event);

/* After a loss, and at the end of a trace. The counts stay. */
void off_cpu_forget(struct off_cpu *off_cpu);

void off_cpu_warn(const struct off_cpu *off_cpu);

#endif
