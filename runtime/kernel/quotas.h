/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the cgroup whose cpu.max keeps a task from running.
 *
 * The kernel has no tracepoint for that. But it throttles a cgroup's run queue while it looks for
 * the next task, so a context switch always follows, and the recorders look at the queue there.
 */
#ifndef LKET_KERNEL_QUOTAS_H
#define LKET_KERNEL_QUOTAS_H

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

/* Priorities below this are real time, which cpu.max does not limit. */
#define LKET_FIRST_FAIR_PRIORITY 100

#if LKET_MAY_HAVE(CONFIG_CFS_BANDWIDTH)
#define LKET_HAS_QUOTAS LKET_HAS_PRIVATE(cfs_rq, throttle_count)

static long lket_step_to_throttled(__u32 index, __u64 *address)
{
	struct sched_entity *entity = (void *)*address;

	if (!LKET_HAS_QUOTAS || !entity || lket_is_throttled(LKET_READ(entity, cfs_rq)))
		return true;
	*address = (__u64)LKET_READ(entity, parent);
	return false;
}
#endif

/*
 * The run queue of the task's cgroup, or of an ancestor, that is throttled; or NULL. A module needs
 * the RCU read lock.
 */
LKET_INLINE void *lket_throttled_queue(struct task_struct *task)
{
#if LKET_MAY_HAVE(CONFIG_CFS_BANDWIDTH)
	if (!LKET_HAS_QUOTAS || LKET_READ(task, prio) < LKET_FIRST_FAIR_PRIORITY)
		return NULL;
	__u64 found = (__u64)&task->se;

	LKET_LOOP(LKET_MAX_CGROUP_DEPTH, lket_step_to_throttled, &found);
	void *queue = found ? LKET_READ((struct sched_entity *)found, cfs_rq) : NULL;

	return queue && lket_is_throttled(queue) ? queue : NULL;
#else
	return NULL;
#endif
}

LKET_INLINE struct cgroup *lket_cgroup_of_queue(void *queue)
{
	__u64 state = LKET_PRIVATE(__u64, queue, cfs_rq, tg) + LKET_PRIVATE_OFFSET(task_group, css);

	return LKET_PEEK((struct cgroup_subsys_state *)state, cgroup);
}

/*
 * A task can overrun its quota until the next tick. The debt is paid from the periods that follow,
 * so the throttling may last beyond the next one.
 */
LKET_INLINE void lket_read_throttle(struct lket_quota_throttle *event, __u32 tid, __u64 cgroup,
				    void *queue)
{
	__u64 bandwidth = LKET_PRIVATE(__u64, queue, cfs_rq, tg) +
			  LKET_PRIVATE_OFFSET(task_group, cfs_bandwidth);
	struct hrtimer *timer =
		(void *)(bandwidth + LKET_PRIVATE_OFFSET(cfs_bandwidth, period_timer));
	__u64 quota_ns = LKET_PRIVATE(__u64, bandwidth, cfs_bandwidth, quota);
	__u64 period_ns = LKET_PRIVATE(__u64, bandwidth, cfs_bandwidth, period);
	__s64 left_ns = LKET_PRIVATE(__s64, queue, cfs_rq, runtime_remaining);

	LKET_UNPACKED(event->task_tid) = tid;
	LKET_UNPACKED(event->cgroup) = cgroup;
	LKET_UNPACKED(event->quota_us) = quota_ns / 1000;
	LKET_UNPACKED(event->period_us) = (__u32)(period_ns / 1000);
	LKET_UNPACKED(event->until) =
		LKET_PEEK(timer, node.expires) +
		(left_ns < 0 && quota_ns ? (__u64)-left_ns / quota_ns : 0) * period_ns;
}

#endif
