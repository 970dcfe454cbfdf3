/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/stacks/off_cpu.h"

#include <inttypes.h>

#include "format/digits.h"
#include "output/output.h"

/* The thread came back at some moment from `earliest` to `latest`. Only what is sure counts. */
static void end_sleep(struct off_cpu *off_cpu, uint64_t tid, uint64_t earliest, uint64_t latest)
{
	struct sleeper *sleeper = map_remove(&off_cpu->sleepers, tid);

	if (sleeper && sleeper->weight) {
		earliest = MAX(earliest, sleeper->since);
		*sleeper->weight += earliest - sleeper->since;
		if (latest > earliest) {
			off_cpu->missing_switches++;
			off_cpu->uncertain_ns += latest - earliest;
		}
	}
	free(sleeper);
}

void off_cpu_switch(struct off_cpu *off_cpu, const struct event *event, uint64_t next_tid)
{
	uint64_t *last_switch = map_get(&off_cpu->last_switches, event->cpu);

	if (!last_switch) {
		last_switch = NEW(uint64_t);
		map_put(&off_cpu->last_switches, event->cpu, last_switch);
	}
	/*
	 * Some kernels report no switch away from certain tasks. A thread that leaves a CPU while
	 * it seems to sleep came back by such a switch, after the last one that this CPU reported.
	 */
	end_sleep(off_cpu, event->task->is.tid, *last_switch, event->ts);
	end_sleep(off_cpu, next_tid, event->ts, event->ts);
	*last_switch = event->ts;
}

struct sleeper *off_cpu_begin(struct off_cpu *off_cpu, const struct event *event)
{
	struct sleeper *sleeper = NEW(struct sleeper);

	*sleeper = (struct sleeper){ .since = event->ts, .task = event->task->is };
	free(map_put(&off_cpu->sleepers, event->task->is.tid, sleeper));
	return sleeper;
}

void off_cpu_forget(struct off_cpu *off_cpu)
{
	map_free(&off_cpu->sleepers, free);
	map_free(&off_cpu->last_switches, free);
}

void off_cpu_warn(const struct off_cpu *off_cpu)
{
	char uncertain[32];

	if (!off_cpu->missing_switches)
		return;
	*put_duration(uncertain, off_cpu->uncertain_ns) = '\0';
	say("warning: the trace lacks %" PRIu64 " switch%s back to a thread, so up to %s of time "
	    "off CPU is not counted",
	    off_cpu->missing_switches, off_cpu->missing_switches == 1 ? "" : "es", uncertain);
}
