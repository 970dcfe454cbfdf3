/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads tasks: who they are, whether they are traced, and how they are switched and signalled. */
#ifndef LKET_KERNEL_TASKS_H
#define LKET_KERNEL_TASKS_H

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/* The link of a task that has been released may be stale, so the parent may have been freed. */
LKET_INLINE __u32 lket_parent_of(struct task_struct *task)
{
	return LKET_PEEK(LKET_READ(task, real_parent), tgid);
}

LKET_INLINE void lket_read_task(struct lket_task *record, struct task_struct *task, __u32 tid)
{
	LKET_UNPACKED(record->tid) = tid;
	LKET_UNPACKED(record->pid) = LKET_READ(task, tgid);
	LKET_UNPACKED(record->ppid) = lket_parent_of(task);
	LKET_UNPACKED(record->started) = LKET_READ(task, start_time);
}

/* A task's id in the pid namespace at that level. */
LKET_INLINE struct upid *lket_upid_at_level(struct pid *ids, __u32 level)
{
	return (struct upid *)((__u64)ids + LKET_OFFSET_OF(struct pid, numbers) +
			       level * (__u64)LKET_SIZE_OF(struct upid));
}

LKET_INLINE __u32 lket_tid_at_level(struct pid *ids, __u32 level)
{
	return LKET_PEEK(lket_upid_at_level(ids, level), nr);
}

#define LKET_MAX_ANCESTORS 1024

struct lket_ancestry {
	__u64 task, scope;
};

static long lket_step_to_ancestor(__u32 index, struct lket_ancestry *search)
{
	struct task_struct *up = LKET_PEEK((struct task_struct *)search->task, real_parent);
	__u32 pid = LKET_PEEK(up, tgid);

	search->task = (__u64)up;
	search->scope = lket_scope_of(pid);
	return !pid || search->scope;
}

/*
 * A new task inherits its scope when it is forked. This is for one that began before the probes
 * did: it is traced if the nearest of its ancestors that has a scope is.
 */
LKET_INLINE __u8 lket_inherited_scope(struct task_struct *task, bool traces_all)
{
	struct lket_ancestry search = { (__u64)task };

	if (traces_all)
		return LKET_SCOPE_TRACED;
	LKET_LOOP(LKET_MAX_ANCESTORS, lket_step_to_ancestor, &search);
	return search.scope == LKET_SCOPE_TRACED ? LKET_SCOPE_TRACED : LKET_SCOPE_UNTRACED;
}

/* The freezer of version 2 lets a task sleep like any other, and only marks it. The task is typed.
 */
LKET_INLINE __u8 lket_state_with_freezer(struct task_struct *task, __u8 state)
{
#if LKET_MAY_HAVE(CONFIG_CGROUPS)
	if (state == LKET_TASK_STATE_SLEEPING && LKET_BITFIELD(task, frozen))
		return LKET_TASK_STATE_STOPPED;
#endif
	return state;
}

/* For a task that is stopped. `state` is its __state. A debugger stands in for its parent. */
LKET_INLINE void lket_read_stop(struct lket_stopped *note, struct task_struct *task, __u32 state)
{
	enum {
		BY_SIGNAL = 4,
		BY_DEBUGGER = 8
	};

	LKET_UNPACKED(note->tid) = LKET_READ(task, pid);
	LKET_UNPACKED(note->debugger_tid) = state & BY_DEBUGGER ? LKET_PEEK(task, parent, pid) : 0;
	note->kind = state & BY_DEBUGGER ? LKET_STOP_KIND_DEBUGGER
		     : state & BY_SIGNAL ? LKET_STOP_KIND_SIGNAL
					 : LKET_STOP_KIND_FREEZER;
}

/* The tasks are typed. Callers have read their tids already, and a second read would cost time. */
LKET_INLINE void lket_read_switch(struct lket_tskdispatch_ctxswitch *event, __u8 state,
				  struct task_struct *previous, __u32 previous_tid,
				  struct task_struct *next, __u32 next_tid)
{
	LKET_UNPACKED(event->prev_tid) = previous_tid;
	event->prev_state = state;
	event->iowait = LKET_BITFIELD(previous, in_iowait);
	LKET_UNPACKED(event->prev_prio) = previous->prio;
	LKET_UNPACKED(event->next_tid) = next_tid;
	LKET_UNPACKED(event->next_prio) = next->prio;
}

/* The task is typed. */
LKET_INLINE void lket_read_wakeup(struct lket_tskdispatch_wakeup *event, struct task_struct *task,
				  __u32 tid)
{
	LKET_UNPACKED(event->target_tid) = tid;
	LKET_UNPACKED(event->target_prio) = task->prio;
	LKET_UNPACKED(event->target_cpu) = lket_cpu_of(task);
}

/* Each is the id of a stack, or 0. */
LKET_INLINE void lket_fill_wakeup_stacks(struct lket_tskdispatch_wakeup *event, __u64 slept_in,
					 __u64 woken_by)
{
	LKET_UNPACKED(event->slept_in) = slept_in;
	LKET_UNPACKED(event->woken_by) = woken_by;
	event->present = LKET_IS_SET(slept_in) * LKET_TSKDISPATCH_WAKEUP_HAS_SLEPT_IN |
			 LKET_IS_SET(woken_by) * LKET_TSKDISPATCH_WAKEUP_HAS_WOKEN_BY;
}

/*
 * Whether the sleep of a typed task that is being woken is worth its stacks. `slept_at` is from the
 * table of sleepers. A sleep inside the submission of a bio always is, since only its stack
 * tells which layer held the bio up.
 */
LKET_INLINE bool lket_has_slept_long(struct task_struct *task, __u64 slept_at, __u64 now,
				     __u64 least_ns)
{
	return now - slept_at >= least_ns || task->bio_list;
}

/* `info` and `action` are the arguments of the tracepoint signal_deliver. */
LKET_INLINE void lket_read_delivery(struct lket_signal_deliver *event, __u8 signal, __u64 info,
				    __u64 action)
{
	__u64 handler = (__u64)LKET_READ((struct k_sigaction *)action, sa.sa_handler);

	event->signal = signal;
	/* The addresses 0 and 1 stand for the codes SI_USER and SI_KERNEL. */
	LKET_UNPACKED(event->code) =
		info > 1 ? LKET_READ((struct kernel_siginfo *)info, si_code) : info * 0x80;
	event->disposition =
		handler < LKET_DISPOSITION_HANDLED ? handler : LKET_DISPOSITION_HANDLED;
}

/*
 * Whether a page fault in kernel mode is on behalf of the typed task. One on a kernel address is
 * not, and nor is one from a read that is allowed to fail, such as a tracer's.
 */
LKET_INLINE bool lket_is_fault_of_task(struct task_struct *task, __u64 address)
{
	return (__s64)address >= 0 && !task->pagefault_disabled;
}

#endif
