/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The process, tskdispatch and signal groups, and what keeps the task tables right. */
#include "bpf/switches.h"

PROGRAM("tp_btf/task_newtask", follow_new_task)
{
	struct task_struct *child = (void *)arguments[0];

	*named_slot(child->pid) = *membership_slot(child->pid) = 0;
	if (settings.is_light && claim_call_mark(child->pid))
		set_call_mark(child->pid, 0);
	if (settings.has_understudies) /* its very first event may be one that is skipped */
		TABLE(played_parts)
	[(u64)(u32)child->pid % PLAYER_SLOTS] = (struct played_parts){ .tid = child->pid };
	*scope_byte(child->pid) =
		child->tgid != child->pid && is_tracer(child) ? SCOPE_TRACER
		: settings.all_processes || task_scope(current_task()) == SCOPE_TRACED
			? SCOPE_TRACED
			: SCOPE_UNTRACED;
	return 0;
}

/* The hook runs before the name is stored, so a task that is first named just after gets the old.
 */
PROGRAM("tp_btf/task_rename", follow_rename)
{
	return announce_task(address_of((void *)arguments[0]), as_number(arguments[1]));
}

PROGRAM("tp_btf/sched_process_exec", follow_exec)
{
	scope_on_exec(current_task());
	return 0;
}

PROGRAM("tp_btf/sched_process_exec", process_execve)
{
	struct task_struct *task = current_task();
	struct linux_binprm *program = (void *)arguments[2];
	u64 path = is_traced(task) ? (u64)BPF_CORE_READ(program, filename) : 0;
	u32 old_tid = arguments[1];

	EMIT_WITH_TEXT(PROCESS_EXECVE, process_execve, in_task(task),
		       WHOLE(event->old_tid) = old_tid,
		       size = put_kernel_text(level, size, path, LKET_MAX_PATH));
	return 0;
}

PROGRAM("tp_btf/sched_process_fork", process_fork)
{
	struct task_struct *child = (void *)arguments[1];

	name_task(child);
	EMIT(PROCESS_FORK, process_fork, in_task(current_task()),
	     WHOLE(event->child_tid) = child->pid, WHOLE(event->child_pid) = child->tgid);
	return 0;
}

PROGRAM("tp_btf/sched_process_exit", process_exit)
{
	struct task_struct *task = current_task();

	EMIT(PROCESS_EXIT, process_exit, in_task(task), lket_fill_exit(event, task->exit_code));
	return 0;
}

PROGRAM("tp_btf/task_rename", process_rename)
{
	struct task_struct *task = (void *)arguments[0];
	u64 name = as_number(arguments[1]);

	if (*named_slot(task->pid) != task->pid)
		announce_task(address_of(task), name);
	EMIT_WITH_TEXT(PROCESS_RENAME, process_rename, in_task(current_task()),
		       WHOLE(event->task_tid) = task->pid,
		       size = put_kernel_text(level, size, address_of(task->comm), 15),
		       size = put_kernel_text(level, size, name, 15));
	return 0;
}

PROGRAM("tp_btf/sched_switch", tskdispatch_ctxswitch)
{
	return emit_switch(arguments);
}

/* A task that moves itself may run on for long before it is switched. */
PROGRAM("tp_btf/cgroup_attach_task", follow_move)
{
	struct task_struct *task = (void *)arguments[2];

	name_with_cgroup(task, task->pid);
	return 0;
}

/* Runs only if tskdispatch_ctxswitch does not, which saves the kernel a call. */
PROGRAM("tp_btf/sched_switch", quota_throttle)
{
	check_quota((void *)arguments[1]);
	return 0;
}

PROGRAM("tp_btf/sched_switch", tskdispatch_cpuidle)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];

	if (!next->pid && !is_tracer(previous))
		EMIT_OFTEN(TSKDISPATCH_CPUIDLE, tskdispatch_cpuidle, in_task(previous),
			   WHOLE(event->prev_tid) = previous->pid);
	return 0;
}

/* With --light, stacks would be most of the cost of a server's short waits for its clients. */
#define LONG_PLAIN_SLEEP_NS 5000000

INLINE bool deserves_stacks(struct task_struct *task)
{
	u64 least = LKET_LONG_SLEEP_NS;
	u32 tid = task->pid;

	if (task_state_of(false, task->__state) != LKET_TASK_STATE_UNINTERRUPTIBLE) {
		if (scope_with_tid(task, tid) != SCOPE_TRACED)
			return false;
		if (settings.is_light && *call_mark(tid) & CALL_MARK_IS_PLAIN)
			least = LONG_PLAIN_SLEEP_NS;
	}
	return !BPF_CORE_READ_BITFIELD(task, on_cpu) &&
	       (task->bio_list ||
		bpf_ktime_get_ns() - lket_slept_at(tid, SLEEP_STAMP(tid)) >= least);
}

INLINE void emit_wakeup(struct task_struct *task, u64 slept_in, u64 woken_by)
{
	name_task(task);
	EMIT_OFTEN(TSKDISPATCH_WAKEUP, tskdispatch_wakeup, in_any_context(),
		   WHOLE(event->target_tid) = task->pid, WHOLE(event->target_prio) = task->prio,
		   WHOLE(event->target_cpu) = task->thread_info.cpu,
		   WHOLE(event->slept_in) = slept_in, WHOLE(event->woken_by) = woken_by,
		   event->present = is_set(slept_in) * LKET_TSKDISPATCH_WAKEUP_HAS_SLEPT_IN |
				    is_set(woken_by) * LKET_TSKDISPATCH_WAKEUP_HAS_WOKEN_BY);
}

PROGRAM("tp_btf/sched_waking", tskdispatch_wakeup)
{
	struct task_struct *task = (void *)arguments[0];
	u64 slept_in = 0, woken_by = 0;

	if (is_tracer(task))
		return 0;
	if (deserves_stacks(task)) {
		slept_in = NAME_STACK(bpf_get_task_stack, task, OF_SLEEPER);
		if (!BPF_CORE_READ_BITFIELD(task, in_iowait))
			woken_by = NAME_STACK(bpf_get_stack, arguments, OF_WAKER);
	}
	if (settings.sees_deliveries)
		check_delivery(task);
	emit_wakeup(task, slept_in, woken_by);
	return 0;
}

PROGRAM("tp_btf/sched_wakeup_new", tskdispatch_wakeup_new)
{
	emit_wakeup((void *)arguments[0], 0, 0);
	return 0;
}

PROGRAM("tp_btf/signal_generate", signal_send)
{
	struct task_struct *target = (void *)arguments[2];
	u8 signal = arguments[0];

	if (is_tracer(target))
		return 0;
	name_task(target);
	EMIT(SIGNAL_SEND, signal_send, in_any_context(), event->signal = signal,
	     WHOLE(event->target_tid) = target->pid);
	return 0;
}

PROGRAM("tp_btf/signal_deliver", signal_deliver)
{
	struct task_struct *task = current_task();
	u64 info = as_number(arguments[1]), action = as_number(arguments[2]);
	/* The addresses 0 and 1 stand for SI_USER and SI_KERNEL. */
	int code = info > 1 ? PEEK((struct kernel_siginfo *)info, si_code) : info * 0x80;
	u64 handler = (u64)PEEK((struct k_sigaction *)action, sa.sa_handler);
	u8 signal = arguments[0];

	if (!is_tracer(task))
		EMIT(SIGNAL_DELIVER, signal_deliver, in_task(task), event->signal = signal,
		     WHOLE(event->code) = code, event->disposition = lket_disposition_of(handler));
	return 0;
}
