/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records that a cgroup has used up its cpu.max. */
#ifndef LKET_MODULE_QUOTAS_H
#define LKET_MODULE_QUOTAS_H

#include "format/generated/events.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/holders.h"
#include "module/stream.h"

static void lket_on_switch(void *unused)
{
	void *queue = lket_check_quota(current);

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
