/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which tasks are traced, what they are called, and the opening of an event on behalf of one. */
#ifndef LKET_BPF_TASKS_H
#define LKET_BPF_TASKS_H

#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__type(key, u32);
	__type(value, u32);
	__uint(max_entries, 1);
} traced_cgroup SEC(".maps");

/* For a task that began before the programs did. A thread has the scope of its process. */
__noinline u32 decide_scope(u64 address)
{
	struct task_struct *task = (void *)address;
	u8 scope = lket_scope_of(LKET_PEEK(task, tgid))
			   ?: lket_inherited_scope(task, settings.all_processes);

	*scope_byte(LKET_PEEK(task, pid)) = scope;
	return scope;
}

/* A load from a kernel structure is checked at run time, so hot paths pass the tid along. */
LKET_INLINE u32 scope_with_tid(struct task_struct *task, u32 tid)
{
	u8 scope = lket_scope_of(tid);

	return unlikely(!scope) ? decide_scope(lket_address_of(task)) : scope;
}

LKET_INLINE u32 task_scope(struct task_struct *task)
{
	return scope_with_tid(task, task->pid);
}

LKET_INLINE bool in_traced_cgroup(void)
{
	return !settings.by_cgroup || bpf_current_task_under_cgroup(&traced_cgroup, 0) == 1;
}

/* `task` is the current one. */
LKET_INLINE bool is_traced(struct task_struct *task)
{
	return task_scope(task) == LKET_SCOPE_TRACED && in_traced_cgroup();
}

LKET_INLINE bool is_tracer(struct task_struct *task)
{
	return lket_scope_of(task->tgid) == LKET_SCOPE_TRACER;
}

LKET_INLINE void scope_on_exec(struct task_struct *task)
{
	if (lket_scope_of(task->pid) == LKET_SCOPE_TRACED_FROM_EXEC)
		*scope_byte(task->pid) = LKET_SCOPE_TRACED;
}

LKET_INLINE u32 *named_slot(u32 tid)
{
	return &THREAD(tid).named;
}

/* `name` is 0 for the one that the task has. Nearly every program has this, so it is kept small. */
__noinline int announce_task(u64 address, u64 name)
{
	struct task_struct *task = (void *)address;
	u32 tid = LKET_PEEK(task, pid), *named = named_slot(tid);
	struct slot slot;
	char comm[16];

	if (!tid)
		return 0;
	THREAD(tid).checked = 0;
	/*
	 * In a rename, the task still has its old name. Marking it as named now keeps a switch that
	 * comes meanwhile from announcing that one.
	 */
	*named = name ? tid : 0;
	/* The count takes in the NUL, except that some kernels give 0 for an empty string. */
	u64 length = bpf_probe_read_kernel_str(comm, sizeof(comm), (void *)name ?: task->comm) - 1;
	u64 is_negative = (s64)length >> 63;

	barrier_var(is_negative); /* or the compiler makes a branch of this */
	length = (length & ~is_negative) % sizeof(comm);
	u32 size = sizeof(struct lket_task) + sizeof(u16) + length;
	struct lket_task *record = reserve(&slot, size, 0);

	if (!record) {
		if (*scope_byte(tid) & SCOPE_IS_NAMED)
			*scope_byte(tid) = LKET_SCOPE_TRACED;
		*named = 0;
		return READ_ONCE(THREAD(tid).checked) = 0;
	}
	stamp(&slot, &record->header, LKET_ID_TASK, size, LKET_NO_TID);
	lket_read_task(record, task, tid);
	*(u16 *)(record + 1) = length;
	barrier_var(length);
	bpf_probe_read_kernel((u16 *)(record + 1) + 1, length % sizeof(comm), comm);
	commit(&slot, size);
	*named = tid;
	return 0;
}

LKET_INLINE u32 name_with_tid(struct task_struct *task, u32 tid)
{
	if (unlikely(*named_slot(tid) != tid))
		announce_task(lket_address_of(task), 0);
	return tid;
}

LKET_INLINE void name_task(struct task_struct *task)
{
	name_with_tid(task, task->pid);
}

/* The task word of a record, for a hook that runs only in a task's own context. */
LKET_INLINE u32 in_task(struct task_struct *task)
{
	return name_with_tid(task, task->pid);
}

/* Without CONFIG_KALLSYMS_ALL a program cannot name a per-CPU variable, but it can reach one. */
LKET_INLINE u32 context_of(struct task_struct *task)
{
	u64 is_unknown = false;
	u32 count = 0;

	if (bpf_core_field_exists(task->thread_info.preempt.count)) {
		count = task->thread_info.preempt.count;
	} else if (!settings.preempt_count_offset) {
		return LKET_IN_UNKNOWN;
	} else {
		u64 place = lket_address_of(task->se.cfs_rq->rq) + settings.preempt_count_offset;

		/* Any structure that begins with an int would do. */
		if (settings.can_cast)
			count = CAST(upid, place)->nr;
		else
			is_unknown =
				is_set(bpf_probe_read_kernel(&count, sizeof(count), (void *)place));
	}
	/* Under PREEMPT_RT a softirq can be preempted, so the task keeps that part of the count. */
	if (bpf_core_field_exists(task->softirq_disable_cnt))
		count |= task->softirq_disable_cnt;
	u64 is_hard = is_set(count & settings.hardirq_mask),
	    is_soft = count >> 8 & 1; /* SOFTIRQ_OFFSET */

	return is_hard * LKET_IN_HARDIRQ | (is_soft & ~is_hard) * LKET_IN_SOFTIRQ |
	       is_unknown * LKET_IN_UNKNOWN;
}

/* The same for a frequent hook that mostly runs in a call. It saves Linux 6.1 a helper's read. */
LKET_INLINE u32 usual_context_of(struct task_struct *task)
{
	return !settings.can_cast && !settings.has_fallbacks && is_on_stack_of_call(task)
		       ? LKET_IN_TASK
		       : context_of(task);
}

/* The same for a hook that never runs in a hard interrupt. The meter saves Linux 6.1 a helper call.
 */
LKET_INLINE u32 soft_context_of(struct task_struct *task, struct ring *ring)
{
	return settings.sees_softirqs && !settings.can_cast && !settings.has_fallbacks
		       ? ring->meter.in_soft * LKET_IN_SOFTIRQ
		       : context_of(task);
}

LKET_INLINE u32 in_any_context(void)
{
	struct task_struct *task = current_task();
	u32 tid = in_task(task);

	return context_of(task) << LKET_CONTEXT_SHIFT | tid;
}

/*
 * Writes an event of fixed size. The statements after `task` fill `event`, which is in the ring.
 * Whatever the event refers to must have been named before.
 */
#define EMIT_RECORD(quickly, writer, NAME, type, size, task, ...)                                  \
	do {                                                                                       \
		u32 task_word = (task);                                                            \
		struct slot slot;                                                                  \
		struct lket_##type *event = reserve_record(&slot, size, 1, quickly);               \
                                                                                                   \
		if (event) {                                                                       \
			stamp(&slot, &event->header, LKET_ID_##NAME, size, task_word);             \
			__VA_ARGS__;                                                               \
			commit_as(&slot, size, writer);                                            \
		}                                                                                  \
	} while (0)

#define EMIT(NAME, type, task, ...)                                                                \
	EMIT_RECORD(false, ANY_WRITER, NAME, type, sizeof(struct lket_##type), task, __VA_ARGS__)

/* These two are for frequent events. */
#define EMIT_SIZED(...) EMIT_RECORD(true, __VA_ARGS__)
#define EMIT_OFTEN(NAME, type, task, ...)                                                          \
	EMIT_SIZED(ANY_WRITER, NAME, type, sizeof(struct lket_##type), task, __VA_ARGS__)

/* As EMIT, for a record that is no event: it belongs to no task, and is not counted if lost. */
#define NOTE(NAME, type, ...)                                                                      \
	do {                                                                                       \
		struct slot slot;                                                                  \
		struct lket_##type *record = reserve(&slot, sizeof(*record), 0);                   \
                                                                                                   \
		if (record) {                                                                      \
			stamp(&slot, &record->header, LKET_ID_##NAME, sizeof(*record),             \
			      LKET_NO_TID);                                                        \
			__VA_ARGS__;                                                               \
			commit(&slot, sizeof(*record));                                            \
		}                                                                                  \
	} while (0)

/* As EMIT, for an event with texts, which the statements append with `level` and `size`. */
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
