/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which switches are recorded, and which wake-ups get stacks. */
#ifndef LKET_MODULE_SWITCHES_H
#define LKET_MODULE_SWITCHES_H

#include "module/runtime.h"

/*
 * The tracer waking on an idle CPU would keep the trace growing by itself. Where it takes a CPU
 * from another task, the switch is recorded: that task is delayed.
 */
static inline bool lket_is_tracer_switch(struct task_struct *next)
{
	return (!current->pid || lket_is_tracer(current)) && (!next->pid || lket_is_tracer(next));
}

static bool lket_deserves_stacks(struct task_struct *task)
{
	if (lket_task_state_of(false, lket_task_raw_state(task)) !=
		    LKET_TASK_STATE_UNINTERRUPTIBLE &&
	    !lket_is_traced(task))
		return false;
	return !READ_ONCE(task->on_cpu) &&
	       (task->bio_list ||
		ktime_get_mono_fast_ns() -
				lket_slept_at(task->pid, lket_sleeper_of(task)->slept_at) >=
			LKET_LONG_SLEEP_NS);
}

#endif
