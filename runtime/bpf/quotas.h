/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the event quota.throttle and the note lket.throttled, which have one layout. */
#ifndef LKET_BPF_QUOTAS_H
#define LKET_BPF_QUOTAS_H

#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/quotas.h"
#include "kernel/values.h"

__noinline u64 throttled_queue_of(u64 task)
{
	return (u64)lket_throttled_queue((void *)task);
}

__noinline int emit_throttle(u64 address, u32 id)
{
	struct task_struct *task = (void *)address;
	void *queue = (void *)throttled_queue_of(address);
	struct slot slot;

	if (!LKET_HAS_QUOTAS || !queue)
		return 0;
	u64 cgroup = name_cgroup((u64)lket_cgroup_of_queue(queue));
	u32 owner = id == LKET_ID_THROTTLED ? LKET_NO_TID : in_task(current_task());
	struct lket_quota_throttle *record =
		reserve(&slot, sizeof(*record), id != LKET_ID_THROTTLED);

	if (!record)
		return 0;
	stamp(&slot, &record->header, id, sizeof(*record), owner);
	lket_read_throttle(record, LKET_PEEK(task, pid), cgroup, queue);
	commit(&slot, sizeof(*record));
	return 0;
}

/* Runs at every switch, so the usual case is one plain load of a counter. */
LKET_INLINE void check_quota(struct task_struct *leaving)
{
	if (LKET_HAS_QUOTAS && unlikely(leaving->se.cfs_rq->throttle_count))
		emit_throttle(lket_address_of(leaving), LKET_ID_QUOTA_THROTTLE);
}

#endif
