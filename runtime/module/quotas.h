/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records that a cgroup has used up its cpu.max. */
#ifndef LKET_MODULE_QUOTAS_H
#define LKET_MODULE_QUOTAS_H

#include "module/runtime.h"

/* A cgroup is throttled as the scheduler looks for the next task, so a switch always follows. */
static void lket_on_switch(void *unused)
{
	void *queue = lket_throttled_queue(current);

	if (unlikely(queue))
		LKET_RECORD(
			LKET_ID_QUOTA_THROTTLE,
			lket_write_throttle(lket_enter(), current, queue, LKET_ID_QUOTA_THROTTLE));
}

static struct lket_function_probe lket_quota_probe = {
	.event = LKET_ID_QUOTA_THROTTLE,
	.function = "sched_switch",
	.prepare = lket_find_scheduler,
	.on_tracepoint = lket_on_switch,
};

#endif
