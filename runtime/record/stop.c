/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/stop.h"

#include <stdlib.h>

#include "common/map.h"

void stop_find_survivors(struct stop *stop, struct programs *programs)
{
	struct map processes = { 0 };
	struct error unlisted = { 0 };
	task_list tasks = { 0 };

	list_tasks(programs, &tasks, &unlisted);
	vector_for_each(task, &tasks) {
		if (task->is_exiting ||
		    (programs->tables->scopes[task->pid] & ~SCOPE_IS_NAMED) != LKET_SCOPE_TRACED)
			continue;
		if (!processes.count || task->started < stop->oldest.started)
			stop->oldest = *task;
		map_put(&processes, task->pid, task);
	}
	stop->survivors = (uint32_t)processes.count;
	map_free(&processes, NULL);
	free(tasks.items);
}

void stop_write(const struct stop *stop, struct sink *sink, uint64_t time)
{
	struct lket_stop *record = sink_record(sink, LKET_ID_STOP, sizeof(*record), time);

	record->reason = (uint8_t)stop->reason;
	record->command_runs = stop->command_runs;
	record->survivors = stop->survivors;
	record->pid = stop->survivors ? stop->oldest.pid : 0;
	sink_put_text(sink, stop->survivors ? stop->oldest.comm : "");
}

void stop_tell(const struct stop *stop)
{
	if (stop->command_runs && stop->reason == LKET_STOP_REASON_DURATION)
		say("--duration is over, so the command, which was still running, is ended");
	if (stop->survivors)
		say("the command has left %u process%s running, which the trace does not follow; "
		    "to trace %s: lket why -p %u",
		    stop->survivors, stop->survivors == 1 ? "" : "es", stop->oldest.comm,
		    stop->oldest.local_tid);
}
