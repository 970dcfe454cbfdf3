/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The process, signal and work groups, switches, and what keeps the task tables right. */
#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/quotas.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/switches.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/futexes.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"
#include "kernel/work.h"

PROGRAM("tp_btf/task_newtask", follow_new_task)
{
	struct task_struct *child = (void *)arguments[0];

	THREAD(child->pid).checked = *named_slot(child->pid) = *membership_slot(child->pid) = 0;
	if (settings.is_light && claim_call_mark(child->pid))
		set_call_mark(child->pid, 0);
	/* The kernel may skip a program for the task's very first event, so it needs a slot by
	 * then. */
	if (settings.has_fallbacks)
		*handled_slot(child->pid) = (struct handled_programs){ .tid = child->pid };
	*scope_byte(child->pid) =
		child->tgid != child->pid && is_tracer(child) ? LKET_SCOPE_TRACER
		: settings.all_processes || task_scope(current_task()) == LKET_SCOPE_TRACED
			? LKET_SCOPE_TRACED
			: LKET_SCOPE_UNTRACED;
	return 0;
}

/* The hook runs before the name is stored, so a task that is first named just after gets the old.
 */
PROGRAM("tp_btf/task_rename", follow_rename)
{
	return announce_task(lket_address_of((void *)arguments[0]), as_number(arguments[1]));
}

PROGRAM("tp_btf/sched_process_exec", follow_exec)
{
	scope_on_exec(current_task());
	return 0;
}

#define MOST_ARGUMENT_BYTES 1024

/* The kernel has just copied the arguments to the new stack, with a NUL after each. */
__noinline int note_arguments(void)
{
	struct task_struct *task = current_task();
	u64 start = BPF_CORE_READ(task, mm, arg_start);
	u64 all = BPF_CORE_READ(task, mm, arg_end) - start;
	u64 size = all < MOST_ARGUMENT_BYTES ? all : MOST_ARGUMENT_BYTES;
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_arguments *record = (void *)scratch->record;
	u8 *field = scratch->record + sizeof(*record);

	barrier_var(size);
	if (size > MOST_ARGUMENT_BYTES || bpf_probe_read_user(field + 2, size, (void *)start))
		size = 0;
	LKET_UNPACKED(record->tid) = task->pid;
	*(u16 *)field = size | (size < all ? LKET_LENGTH_CUT : 0);
	return send_scratch(level, LKET_ID_ARGUMENTS, sizeof(*record) + 2 + size, LKET_NO_TID, 0);
}

PROGRAM("tp_btf/sched_process_exec", process_execve)
{
	struct task_struct *task = current_task();
	struct linux_binprm *program = (void *)arguments[2];
	u64 path = is_traced(task) ? (u64)BPF_CORE_READ(program, filename) : 0;
	u32 old_tid = arguments[1];

	EMIT_WITH_TEXT(PROCESS_EXECVE, process_execve, in_task(task),
		       LKET_UNPACKED(event->old_tid) = old_tid,
		       size = put_kernel_text(level, size, path, LKET_MAX_PATH));
	if (settings.with_arguments && settings.copies_to_maps && path)
		note_arguments();
	return 0;
}

PROGRAM("tp_btf/sched_process_fork", process_fork)
{
	struct task_struct *child = (void *)arguments[1];

	name_task(child);
	EMIT(PROCESS_FORK, process_fork, in_task(current_task()),
	     LKET_UNPACKED(event->child_tid) = child->pid,
	     LKET_UNPACKED(event->child_pid) = child->tgid);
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
		announce_task(lket_address_of(task), name);
	EMIT_WITH_TEXT(PROCESS_RENAME, process_rename, in_task(current_task()),
		       LKET_UNPACKED(event->task_tid) = task->pid,
		       size = put_kernel_text(level, size, lket_address_of(task->comm), 15),
		       size = put_kernel_text(level, size, name, 15));
	return 0;
}

PROGRAM("tp_btf/sched_switch", tskdispatch_ctxswitch)
{
	struct context_switch change;

	if (!read_switch(&change, arguments))
		return 0;
	struct lket_futex_call futex;

	return read_futex(&change, &futex) ? emit_switch(&change, NULL, &futex)
					   : emit_switch(&change, NULL, NULL);
}

/* A task that moves itself may run on for long before it is switched. */
PROGRAM("tp_btf/cgroup_attach_task", follow_move)
{
	__sync_fetch_and_add(&tables.cgroup_moves, ONE_MOVE);
	name_with_cgroup((void *)arguments[2]);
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
			   LKET_UNPACKED(event->prev_tid) = previous->pid);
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
	     LKET_UNPACKED(event->target_tid) = target->pid);
	return 0;
}

PROGRAM("tp_btf/signal_deliver", signal_deliver)
{
	struct task_struct *task = current_task();
	u64 info = as_number(arguments[1]), action = as_number(arguments[2]);
	u8 signal = arguments[0];

	if (!is_tracer(task))
		EMIT(SIGNAL_DELIVER, signal_deliver, in_task(task),
		     lket_read_delivery(event, signal, info, action));
	return 0;
}

/* It records nothing itself. */
PROGRAM("tp_btf/workqueue_queue_work", work_queued)
{
	struct task_struct *task = current_task();
	bool is_owner = context_of(task) == LKET_IN_TASK && !is_tracer(task);

	lket_queue_work(&tables.work_owners, id_of((void *)arguments[2]), is_owner ? task->pid : 0,
			task->flags);
	return 0;
}

/* Some work runs in a soft interrupt, which may land on any task. */
PROGRAM("tp_btf/workqueue_execute_start", work_start)
{
	struct task_struct *task = current_task();
	u32 owner;

	if (task->flags & LKET_IS_WORKER && context_of(task) == LKET_IN_TASK &&
	    lket_start_work(&tables.work_owners, id_of((void *)arguments[0]), task->pid, &owner))
		EMIT(WORK_START, work_start, in_task(task), lket_fill_work_start(event, owner));
	return 0;
}
