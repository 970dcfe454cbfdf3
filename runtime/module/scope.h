/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which processes are traced: with -c or -x the target and its descendants, otherwise all but
 * the tracer.
 */
#ifndef LKET_MODULE_SCOPE_H
#define LKET_MODULE_SCOPE_H

#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "module/access.h"
#include "module/transport.h"

static bool lket_has_command; /* the target is the child of `stap -c` */

static noinline u8 lket_decide_scope(struct task_struct *task)
{
	return lket_scopes[task->tgid] = lket_inherited_scope(task, !_stp_target);
}

static __always_inline bool lket_is_traced(struct task_struct *task)
{
	u8 scope = lket_scopes[task->tgid];

	return scope == LKET_SCOPE_TRACED ||
	       (!scope && lket_decide_scope(task) == LKET_SCOPE_TRACED);
}

static inline bool lket_is_tracer(struct task_struct *task)
{
	return lket_scopes[task->tgid] == LKET_SCOPE_TRACER;
}

static inline void lket_inherit_scope(struct task_struct *parent, struct task_struct *child)
{
	if (thread_group_leader(child))
		lket_scopes[child->tgid] = !_stp_target || lket_is_traced(parent)
						   ? LKET_SCOPE_TRACED
						   : LKET_SCOPE_UNTRACED;
}

static inline bool lket_scope_awaits_exec(void)
{
	return lket_scopes[current->tgid] == LKET_SCOPE_TRACED_FROM_EXEC;
}

static inline void lket_scope_on_exec(void)
{
	if (lket_scope_awaits_exec())
		lket_scopes[current->tgid] = LKET_SCOPE_TRACED;
}

/* Runs in the tracer's own process. */
static void lket_set_scope(void)
{
	lket_scopes[current->tgid] = LKET_SCOPE_TRACER;
	if (!_stp_target)
		return;
	rcu_read_lock();
	struct task_struct *target = pid_task(find_pid_ns(_stp_target, &init_pid_ns), PIDTYPE_PID);

	if (target)
		lket_scopes[target->tgid] =
			same_thread_group(rcu_dereference(target->real_parent), current)
				? LKET_SCOPE_TRACED_FROM_EXEC
				: LKET_SCOPE_TRACED;
	lket_has_command = target && lket_scopes[target->tgid] == LKET_SCOPE_TRACED_FROM_EXEC;
	rcu_read_unlock();
}

#endif
