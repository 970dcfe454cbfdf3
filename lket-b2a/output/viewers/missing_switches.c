/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/missing_switches.h"

#define IDLE_PRIORITY 120

struct cpu_tasks {
	struct identity running; /* by the last switch */
	uint64_t priority, seen_until;
	bool is_after_hole; /* so that later signs of it do not show that it ran throughout */

	/* Whose the latest events were, if another's. */
	uint32_t other;
	uint64_t other_since; /* 0 for none */
};

static uint64_t number_of(const struct event *event, const char *field)
{
	return event->values[event_type_number(event->type, field)].number;
}

static void see(struct cpu_tasks *cpu, const struct event *event)
{
	uint32_t tid = event->task->is.tid;

	if (event->loss) {
		cpu->is_after_hole = true;
		cpu->other_since = 0;
	} else if (tid == cpu->running.tid && !cpu->is_after_hole) {
		cpu->seen_until = event->ts;
		cpu->other_since = 0;
	} else if (event->task->is.has_tid && (tid != cpu->other || !cpu->other_since)) {
		cpu->other = tid;
		cpu->other_since = event->ts;
	}
}

/* Events of one time have no order across streams, so these get times of their own if they can. */
static size_t make_up(const struct cpu_tasks *cpu, const struct identity *idle,
		      const struct event *event, struct task_switch found[2])
{
	uint64_t left = MIN(cpu->seen_until + 1, event->ts);
	size_t count = 0;

	if (cpu->running.tid)
		found[count++] = (struct task_switch){ left, cpu->running, *idle, cpu->priority,
						       IDLE_PRIORITY };
	if (event->task->is.tid)
		found[count++] = (struct task_switch){ MAX(left, MAX(cpu->other_since, 1) - 1),
						       *idle, event->task->is, IDLE_PRIORITY,
						       number_of(event, "prev_prio") };
	return count;
}

size_t missing_switches_find(struct missing_switches *missing, struct trace *trace,
			     const struct event *event, struct task_switch found[2])
{
	struct cpu_tasks *cpu = map_get(&missing->by_cpu, event->cpu);
	size_t count = 0;

	if (cpu)
		see(cpu, event);
	if (event->type->id != LKET_ID_TSKDISPATCH_CTXSWITCH || event->cpu == LKET_NO_CPU ||
	    trace->is_original)
		return 0;
	if (!cpu)
		map_put(&missing->by_cpu, event->cpu, cpu = NEW(struct cpu_tasks));
	else if (cpu->running.tid != event->task->is.tid || cpu->is_after_hole)
		count = make_up(cpu, &tasks_idle(&trace->tasks, event->cpu)->is, event, found);
	*cpu = (struct cpu_tasks){
		tasks_get(&trace->tasks, (uint32_t)number_of(event, "next_tid"), event->cpu)->is,
		number_of(event, "next_prio"), event->ts
	};
	return count;
}

void missing_switches_free(struct missing_switches *missing)
{
	map_free(&missing->by_cpu, free);
}
