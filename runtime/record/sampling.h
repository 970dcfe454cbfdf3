/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The timers that sample the CPUs, and the rates at which stacks are taken. */
#ifndef LKET_SAMPLING_H
#define LKET_SAMPLING_H

#include "record/programs.h"

struct sampling {
	struct tables *tables; /* NULL without stacks */
	uint64_t slow_ns;      /* as it was asked for */
	bool may_skip_slow;    /* under load, a call may have to take longer for its stack */
	unsigned wait_shift, cpu_shift;
	uint64_t counted_at, samples, cpu_samples;
	VECTOR(int) timers;
};

/* For when the programs are loaded, and do not run yet. */
void sampling_prepare(struct sampling *sampling, struct programs *programs, uint64_t slow_ns,
		      bool may_skip_slow);

/* Warns if the CPUs cannot be sampled. */
void sampling_start(struct sampling *sampling, const struct programs *programs);

/* Keeps the cost of stacks bounded, whatever the number of threads and CPUs. */
void sampling_adjust(struct sampling *sampling, uint64_t now);
void sampling_stop(struct sampling *sampling);

#endif
