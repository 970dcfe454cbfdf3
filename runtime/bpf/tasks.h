/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which tasks are traced, what they are called, and the opening of an event on behalf of one. */
#ifndef LKET_BPF_TASKS_H
#define LKET_BPF_TASKS_H

#include "bpf/trigger.h"

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__type(key, u32);
	__type(value, u32);
	__uint(max_entries, 1);
} traced_cgroup SEC(".maps");

#define MAX_ANCESTORS 64

INLINE u8 *scope_of(u32 tid)
{
	u64 index = tid & (LKET_MAX_TIDS - 1);

	return &tables.scopes[index];
}

/* A task that began before the programs did takes after its process, or its nearest ancestor. */
__noinline u32 decide_scope(u64 address)
{
	struct task_struct *task = (void *)address, *up = task;
	u8 scope = *scope_of(BPF_CORE_READ(task, tgid));

	for (int i = 0; !scope && !settings.all_processes && i < MAX_ANCESTORS; i++) {
		up = BPF_CORE_READ(up, real_parent);
		u32 pid = BPF_CORE_READ(up, tgid);

		if (!pid || *scope_of(pid))
			scope = pid && *scope_of(pid) == SCOPE_TRACED ? SCOPE_TRACED
								      : SCOPE_UNTRACED;
	}
	if (!scope)
		scope = settings.all_processes ? SCOPE_TRACED : SCOPE_UNTRACED;
	*scope_of(BPF_CORE_READ(task, pid)) = scope;
	return scope;
}

/* A load from a kernel structure is checked at run time, so hot paths pass the tid along. */
INLINE u32 scope_with_tid(struct task_struct *task, u32 tid)
{
	u8 scope = *scope_of(tid);

	return unlikely(!scope) ? decide_scope(address_of(task)) : scope;
}

INLINE u32 task_scope(struct task_struct *task)
{
	return scope_with_tid(task, task->pid);
}

INLINE bool in_traced_cgroup(void)
{
	return !settings.by_cgroup || bpf_current_task_under_cgroup(&traced_cgroup, 0) == 1;
}

/* `task` is the current one. */
INLINE bool is_traced(struct task_struct *task)
{
	return task_scope(task) == SCOPE_TRACED && in_traced_cgroup();
}

INLINE bool is_tracer(struct task_struct *task)
{
	return *scope_of(task->tgid) == SCOPE_TRACER;
}

INLINE void scope_on_exec(struct task_struct *task)
{
	if (*scope_of(task->pid) == SCOPE_TRACED_FROM_EXEC)
		*scope_of(task->pid) = SCOPE_TRACED;
}

INLINE u32 *named_slot(u32 tid)
{
	return &tables.named_tasks[(u64)tid % TASK_SLOTS];
}

/* `name` is NULL for the one that the task has. */
__noinline int announce_task(u64 address, u64 name)
{
	struct task_struct *task = (void *)address;
	u32 level = claim_scratch(0), tid = BPF_CORE_READ(task, pid);
	struct scratch *scratch = scratch_at(level);

	/* Or a switch that comes meanwhile would give the name that is being replaced. */
	*named_slot(tid) = name && scratch ? tid : 0;
	if (!scratch)
		return 0;
	struct lket_task *record = (void *)scratch->record;

	record->tid = tid;
	record->pid = BPF_CORE_READ(task, tgid);
	record->ppid = BPF_CORE_READ(task, real_parent, tgid);
	record->started = BPF_CORE_READ(task, start_time);
	u32 size = put_kernel_text(level, sizeof(*record), name ?: (u64)task->comm, 15);

	*named_slot(tid) = send_scratch(level, LKET_ID_TASK, size, LKET_NO_TID, 0) ? tid : 0;
	return 0;
}

INLINE u32 name_with_tid(struct task_struct *task, u32 tid)
{
	if (unlikely(*named_slot(tid) != tid) && tid)
		announce_task(address_of(task), 0);
	return tid;
}

INLINE void name_task(struct task_struct *task)
{
	name_with_tid(task, task->pid);
}

/* The task word of a record, for a hook that runs only in a task's own context. */
INLINE u32 in_task(struct task_struct *task)
{
	return name_with_tid(task, task->pid);
}

/* Without CONFIG_KALLSYMS_ALL a program cannot name a per-CPU variable, but it can reach one. */
INLINE u32 context_of(struct task_struct *task)
{
	u32 count = 0, context = LKET_IN_UNKNOWN;

	if (bpf_core_field_exists(task->thread_info.preempt.count)) {
		count = task->thread_info.preempt.count;
		context = LKET_IN_TASK;
	} else if (settings.preempt_count_offset) {
		u64 queue = address_of(task->se.cfs_rq->rq);

		if (!bpf_probe_read_kernel(&count, sizeof(count),
					   (void *)(queue + settings.preempt_count_offset)))
			context = LKET_IN_TASK;
	}
	/* Under PREEMPT_RT a softirq can be preempted, so the task keeps that part of the count. */
	if (bpf_core_field_exists(task->softirq_disable_cnt))
		count |= task->softirq_disable_cnt;
	if (count & settings.hardirq_mask)
		context = LKET_IN_HARDIRQ;
	else if (count & 0x100) /* SOFTIRQ_OFFSET */
		context = LKET_IN_SOFTIRQ;
	return context;
}

INLINE u32 in_any_context(void)
{
	struct task_struct *task = current_task();

	return context_of(task) << LKET_CONTEXT_SHIFT | in_task(task);
}

/*
 * Writes an event of fixed size. The statements after `task` fill `event`, which is in the ring.
 * Whatever the event refers to must have been named before.
 */
#define EMIT_SIZED(NAME, type, size, task, ...)                                                    \
	do {                                                                                       \
		u32 task_word = (task);                                                            \
		struct slot slot;                                                                  \
		struct lket_##type *event = reserve(&slot, size, 1);                               \
                                                                                                   \
		if (event) {                                                                       \
			stamp(&slot, &event->header, LKET_ID_##NAME, size, task_word);             \
			__VA_ARGS__;                                                               \
			commit(&slot, size);                                                       \
		}                                                                                  \
	} while (0)

#define EMIT(NAME, type, task, ...)                                                                \
	EMIT_SIZED(NAME, type, sizeof(struct lket_##type), task, __VA_ARGS__)

/* The same for an event with texts, which the statements append with `level` and `size`. */
#define EMIT_WITH_TEXT(NAME, type, task, ...)                                                      \
	do {                                                                                       \
		u32 task_word = (task), level = claim_scratch(1);                                  \
		u32 size = sizeof(struct lket_##type);                                             \
		struct scratch *scratch = scratch_at(level);                                       \
                                                                                                   \
		if (scratch) {                                                                     \
			struct lket_##type *event = (void *)scratch->record;                       \
                                                                                                   \
			__VA_ARGS__;                                                               \
			send_scratch(level, LKET_ID_##NAME, size, task_word, 1);                   \
		}                                                                                  \
	} while (0)

#endif
