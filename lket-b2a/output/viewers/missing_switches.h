/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A viewer takes a task to run until a switch says otherwise, and wants each switch to leave the
 * task that the last one entered. A trace may lack some: the recorder's own, those that were lost,
 * and those that a filter left out.
 *
 * When a switch shows that, the CPU is called idle from the last sign of the one task to the first
 * of the other. So nobody is shown running for longer than the events bear out.
 */
#ifndef LKET_MISSING_SWITCHES_H
#define LKET_MISSING_SWITCHES_H

#include "reader/trace.h"

struct task_switch {
	uint64_t ts;
	struct identity previous, next; /* one of them is the idle task */
	uint64_t previous_priority, next_priority;
};

/* A zeroed one is empty. */
struct missing_switches {
	struct map by_cpu;
};

/* Takes every event. Returns how many switches have to come before it, which it puts in `found`. */
size_t missing_switches_find(struct missing_switches *missing, struct trace *trace,
			     const struct event *event, struct task_switch found[2]);
void missing_switches_free(struct missing_switches *missing);

#endif
