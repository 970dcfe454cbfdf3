/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the most frequent programs need to know of a thread, from one word of its slot.
 *
 * Before a thread is in an event, its scope has to be decided, and the trace has to have its name
 * and its cgroup. That is checked once, and the slot's `checked` then holds the tid, the traits
 * and the count of moves between cgroups. A move has every thread checked again, because the
 * tracepoint reports only one thread of a process that moves.
 */
#ifndef LKET_BPF_TRAITS_H
#define LKET_BPF_TRAITS_H

#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/reading.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "kernel/tables.h"
#include "kernel/values.h"

#define IS_TRACER (1 << 24) /* it has not been named */
#define IS_IN_SCOPE (1 << 25)
#define HAS_CALLS (1 << 26) /* it is in scope, and no thread of the kernel's */
#define ALL_TRAITS (IS_TRACER | IS_IN_SCOPE | HAS_CALLS)
#define ONE_MOVE (1ull << 32)

LKET_INLINE u32 *membership_slot(u32 tid)
{
	return &THREAD(tid).membership;
}

/* Returns whether the trace has the task's cgroup. */
__noinline int name_membership(u64 address)
{
	struct task_struct *task = (void *)address;
	u32 tid = LKET_PEEK(task, pid);

	if (!tid || !bpf_core_field_exists(task->cgroups))
		return true;
	struct kernfs_node *node = LKET_PEEK(task, cgroups, dfl_cgrp, kn);
	u64 cgroup = LKET_PEEK(node, id);
	u32 membership = (u32)cgroup << 6 | tid / TASK_SLOTS;

	if (*membership_slot(tid) == membership)
		return true;
	if (TABLE(named_cgroups)[cgroup % LKET_CGROUP_SLOTS] != cgroup)
		announce_cgroup(cgroup, (u64)node);
	NOTE(MEMBERSHIP, membership, LKET_UNPACKED(record->tid) = tid,
	     LKET_UNPACKED(record->cgroup) = cgroup, *membership_slot(tid) = membership);
	return *membership_slot(tid) == membership;
}

LKET_INLINE void name_with_cgroup(struct task_struct *task)
{
	name_task(task);
	name_membership(lket_address_of(task));
}

/* Returns the traits. If the ring has no room for a name, the next event tries again. */
__noinline u32 check_thread(u64 address)
{
	struct task_struct *task = (void *)address;
	u64 moves = READ_ONCE(tables.cgroup_moves);
	u32 tid = LKET_PEEK(task, pid), scope = lket_scope_of(tid) ?: decide_scope(address);

	if (scope == LKET_SCOPE_TRACER)
		return IS_TRACER;
	u32 traits = scope != LKET_SCOPE_TRACED ? 0
		     : LKET_PEEK(task, flags) & (PF_KTHREAD | PF_IO_WORKER)
			     ? IS_IN_SCOPE
			     : IS_IN_SCOPE | HAS_CALLS;

	if (*named_slot(tid) != tid)
		announce_task(address, 0);
	if ((!settings.sees_moves || name_membership(address)) &&
	    (!tid || *named_slot(tid) == tid) && scope != LKET_SCOPE_TRACED_FROM_EXEC)
		THREAD(tid).checked = moves | traits | tid;
	return traits;
}

LKET_INLINE u32 traits_of(struct task_struct *task, u32 tid)
{
	u64 traits = THREAD(tid).checked ^ tables.cgroup_moves ^ tid;

	return unlikely(traits & ~(u64)ALL_TRAITS) ? check_thread(lket_address_of(task)) : traits;
}

#endif
