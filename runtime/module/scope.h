/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which processes are traced: with -c or -x the target and its descendants, otherwise all but
 * the tracer.
 */
#ifndef LKET_MODULE_SCOPE_H
#define LKET_MODULE_SCOPE_H

#include "module/kernel.h"

enum lket_scope {
	LKET_UNDECIDED,
	LKET_TRACED,
	LKET_UNTRACED,
	LKET_TRACER,
	LKET_TRACED_FROM_EXEC, /* the child of `stap -c`, still running the tracer's code */
};

static u8 *lket_scopes;	      /* by process id */
static bool lket_has_command; /* the target is the child of `stap -c` */

/* A process that began before the probes did takes after its nearest known ancestor. */
static noinline u8 lket_decide_scope(struct task_struct *task)
{
	u8 scope = _stp_target ? LKET_UNTRACED : LKET_TRACED;

	rcu_read_lock();
	for (struct task_struct *up = task; _stp_target && up->pid;
	     up = rcu_dereference(up->real_parent)) {
		if (lket_scopes[up->tgid] != LKET_UNDECIDED) {
			scope = lket_scopes[up->tgid] == LKET_TRACED ? LKET_TRACED : LKET_UNTRACED;
			break;
		}
	}
	rcu_read_unlock();
	lket_scopes[task->tgid] = scope;
	return scope;
}

static __always_inline bool lket_is_traced(struct task_struct *task)
{
	u8 scope = lket_scopes[task->tgid];

	return scope == LKET_TRACED || (!scope && lket_decide_scope(task) == LKET_TRACED);
}

static inline bool lket_is_tracer(struct task_struct *task)
{
	return lket_scopes[task->tgid] == LKET_TRACER;
}

static inline void lket_inherit_scope(struct task_struct *parent, struct task_struct *child)
{
	if (thread_group_leader(child))
		lket_scopes[child->tgid] =
			!_stp_target || lket_is_traced(parent) ? LKET_TRACED : LKET_UNTRACED;
}

static inline bool lket_scope_awaits_exec(void)
{
	return lket_scopes[current->tgid] == LKET_TRACED_FROM_EXEC;
}

static inline void lket_scope_on_exec(void)
{
	if (lket_scope_awaits_exec())
		lket_scopes[current->tgid] = LKET_TRACED;
}

/* Runs in the tracer's own process. */
static void lket_set_scope(void)
{
	lket_scopes[current->tgid] = LKET_TRACER;
	if (!_stp_target)
		return;
	rcu_read_lock();
	struct task_struct *target = pid_task(find_pid_ns(_stp_target, &init_pid_ns), PIDTYPE_PID);

	if (target)
		lket_scopes[target->tgid] =
			same_thread_group(rcu_dereference(target->real_parent), current)
				? LKET_TRACED_FROM_EXEC
				: LKET_TRACED;
	lket_has_command = target && lket_scopes[target->tgid] == LKET_TRACED_FROM_EXEC;
	rcu_read_unlock();
}

#endif
