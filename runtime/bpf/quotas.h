/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cgroup whose cpu.max keeps a task from running. The kernel has no tracepoint for it. */
#ifndef LKET_BPF_QUOTAS_H
#define LKET_BPF_QUOTAS_H

#include "bpf/sleepers.h"

#define HAS_QUOTAS bpf_core_field_exists(struct cfs_rq, throttle_count)

INLINE bool is_throttled(struct sched_entity *entity)
{
	struct cfs_rq *queue = PEEK(entity, cfs_rq);

	return BPF_CORE_READ_BITFIELD_PROBED(queue, throttled);
}

static long step_to_throttled(u32 index, u64 *address)
{
	struct sched_entity *entity = (void *)*address;

	if (!HAS_QUOTAS || !entity || is_throttled(entity))
		return true;
	*address = (u64)PEEK(entity, parent);
	return false;
}

/* quota.throttle and the note lket.throttled have one layout. */
__noinline int emit_throttle(u64 address, u32 id)
{
	struct task_struct *task = (void *)address;
	struct slot slot;

	if (!HAS_QUOTAS || PEEK(task, prio) < LKET_FIRST_FAIR_PRIORITY)
		return 0;
	u64 found = (u64)&task->se;

	bpf_loop(MAX_ANCESTORS, step_to_throttled, &found, 0);
	struct sched_entity *entity = (void *)found;

	if (!is_throttled(entity))
		return 0;
	struct task_group *group = PEEK(entity, cfs_rq, tg);
	u64 cgroup = name_cgroup((u64)PEEK(group, css.cgroup));
	u32 owner = id == LKET_ID_THROTTLED ? LKET_NO_TID : in_task(current_task());
	struct lket_quota_throttle *record =
		reserve(&slot, sizeof(*record), id != LKET_ID_THROTTLED);

	if (!record)
		return 0;
	stamp(&slot, &record->header, id, sizeof(*record), owner);
	lket_fill_throttle(record, PEEK(task, pid), cgroup, PEEK(group, cfs_bandwidth.quota),
			   PEEK(group, cfs_bandwidth.period),
			   PEEK(group, cfs_bandwidth.period_timer.node.expires),
			   PEEK(entity, cfs_rq, runtime_remaining));
	commit(&slot, sizeof(*record));
	return 0;
}

/* A cgroup is throttled as the scheduler looks for the next task, so a switch always follows. */
INLINE void check_quota(struct task_struct *leaving)
{
	if (HAS_QUOTAS && unlikely(leaving->se.cfs_rq->throttle_count))
		emit_throttle(address_of(leaving), LKET_ID_QUOTA_THROTTLE);
}

#endif
