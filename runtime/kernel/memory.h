/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the cgroup whose memory limit a reclaim is for.
 *
 * The tracepoint does not say which it is. So the task's cgroup and its ancestors are compared, and
 * the one that is closest to its limit is taken.
 */
#ifndef LKET_KERNEL_MEMORY_H
#define LKET_KERNEL_MEMORY_H

#ifndef __bpf__
#include <linux/memcontrol.h>
#endif

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

enum lket_pressure {
	LKET_UNDER_LIMITS,
	LKET_NEAR_MAX,
	LKET_OVER_HIGH,
	LKET_AT_MAX
};

/* All are in pages. A cgroup is charged in batches, and at most for a huge page at once. */
LKET_INLINE __u32 lket_pressure_of(__u64 usage, __u64 high, __u64 max)
{
	if (usage + 32 > max)
		return LKET_AT_MAX;
	if (usage > high)
		return LKET_OVER_HIGH;
	return usage + 512 > max ? LKET_NEAR_MAX : LKET_UNDER_LIMITS;
}

/* `cgroup` is 0 unless the reclaim is for its limit. */
LKET_INLINE void lket_fill_reclaim(struct lket_memory_reclaim *event, __u8 kind, __u32 pressure,
				   __u64 cgroup, __u64 limit_bytes)
{
	event->kind = !cgroup			   ? kind
		      : pressure == LKET_OVER_HIGH ? LKET_RECLAIM_KIND_CGROUP_HIGH
						   : LKET_RECLAIM_KIND_CGROUP_MAX;
	event->cgroup = cgroup;
	event->limit_bytes = limit_bytes;
	event->present =
		cgroup ? LKET_MEMORY_RECLAIM_HAS_CGROUP | LKET_MEMORY_RECLAIM_HAS_LIMIT_BYTES : 0;
}

/* `evictor` is 0 if the page was evicted before the trace began. */
LKET_INLINE void lket_fill_refault(struct lket_memory_refault *event, __u64 bio, __u64 file,
				   __u32 evictor)
{
	LKET_UNPACKED(event->bio) = bio;
	LKET_UNPACKED(event->file) = file;
	LKET_UNPACKED(event->evictor_tid) = evictor;
	event->present = evictor ? LKET_MEMORY_REFAULT_HAS_EVICTOR_TID : 0;
}

struct lket_memory_limit {
	struct cgroup *cgroup; /* NULL if none is near its limit */
	__u64 pages;
	__u32 pressure;
};

#if LKET_MAY_HAVE(CONFIG_MEMCG)
LKET_OUTLINE __u32 lket_pressure_in(__u64 address)
{
	struct mem_cgroup *cgroup = (void *)address;

	return lket_pressure_of(LKET_READ(cgroup, memory.usage.counter),
				LKET_READ(cgroup, memory.high), LKET_READ(cgroup, memory.max));
}

struct lket_tightest {
	__u64 next, cgroup, pressure;
};

static long lket_compare_pressure(__u32 index, struct lket_tightest *tightest)
{
	struct mem_cgroup *cgroup = (void *)tightest->next;
	__u32 pressure = lket_pressure_in(tightest->next);

	if (pressure > tightest->pressure) {
		tightest->pressure = pressure;
		tightest->cgroup = tightest->next;
	}
	tightest->next = (__u64)LKET_READ(cgroup, css.parent);
	return !tightest->next;
}
#endif

/* For the current task. A module needs the RCU read lock. */
LKET_INLINE struct lket_memory_limit lket_tightest_limit(struct task_struct *task)
{
	struct lket_memory_limit limit = { 0 };
#if LKET_MAY_HAVE(CONFIG_MEMCG)
	/* A worker may be charging another's cgroup. */
	struct lket_tightest tightest = { (__u64)(LKET_READ(task, active_memcg)
							  ?: lket_memory_cgroup_of(task)) };

	LKET_LOOP(tightest.next ? LKET_MAX_CGROUP_DEPTH : 0, lket_compare_pressure, &tightest);
	struct mem_cgroup *cgroup = (void *)tightest.cgroup;

	if (cgroup) {
		limit.cgroup = LKET_READ(cgroup, css.cgroup);
		limit.pressure = tightest.pressure;
		limit.pages = tightest.pressure == LKET_OVER_HIGH ? LKET_READ(cgroup, memory.high)
								  : LKET_READ(cgroup, memory.max);
	}
#endif
	return limit;
}

#endif
