/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Programs that the recorder runs on every task, in its own process. */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/channels.h"
#include "bpf/kernel_stacks.h"
#include "bpf/kernel_types.h"
#include "bpf/locks.h"
#include "bpf/open_files.h"
#include "bpf/other_tasks.h"
#include "bpf/paths.h"
#include "bpf/quotas.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/channels.h"
#include "kernel/file_locks.h"
#include "kernel/futexes.h"
#include "kernel/nfs_mounts.h"
#include "kernel/processes.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* Runs once, before any other program. */
SEC("iter/task") int list_tasks(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct listed_task listed = { 0 };

	tables.own_address = &tables;
	if (!task)
		return 0;
	struct pid *own = (void *)lket_address_of(current_task()->thread_pid);

	tables.pid_level = LKET_PEEK(own, level);
	tables.pid_namespace = (u64)LKET_PEEK(lket_upid_at_level(own, tables.pid_level), ns);
	listed.local_tid = lket_tid_at_level((void *)lket_address_of(task->thread_pid),
					     current_task()->thread_pid->level);
	listed.started = task->start_time;
	listed.is_exiting = task->flags & PF_EXITING;
	listed.tid = task->pid;
	listed.pid = task->tgid;
	listed.ppid = task->real_parent->tgid;
	bpf_probe_read_kernel_str(listed.comm, sizeof(listed.comm), task->comm);
	bpf_seq_write(context->meta->seq, &listed, sizeof(listed));
	return 0;
}

/* For --trigger-slower, a call that was hung before the programs ran begins now. */
static __noinline int watch_from_now(u32 tid)
{
	if (lket_slept_at(tid, SLEEP_STAMP(tid)))
		return 0;
	begin_watch(tid, LKET_TRIGGER_KIND_SYSCALL, tid);
	SLEEP_STAMP(tid) = lket_sleep_stamp(tid, bpf_ktime_get_ns() + LKET_SLEEPER_BITS);
	BLOCKED(tid) = BLOCKED_MARK(tid);
	return 0;
}

/* For a thread that is blocked in a call on that open file, which may be 0. */
__noinline int note_nfs_mount(u64 task, u64 file)
{
	struct super_block *system = (void *)lket_awaited_nfs(task, file);
	u32 level = system ? claim_scratch(0) : SCRATCH_LEVELS;
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_nfs_mount *note = (void *)scratch->record;
	u64 path = path_of_mount(level, (u64)lket_first_mount_of(system));
	u32 size = put_kernel_text(level, sizeof(*note), lket_name_of_server(system),
				   LKET_MAX_SERVER_NAME);

	LKET_UNPACKED(note->tid) = LKET_PEEK((struct task_struct *)task, pid);
	return send_scratch(level, LKET_ID_NFS_MOUNT,
			    put_kernel_text(level, size, path, LKET_MAX_PATH), LKET_NO_TID, 0);
}

/* For a traced thread that is asleep in that call. Returns the id of its file, or 0. */
__noinline u64 file_of_open_call(u64 task, struct lket_call *call, u32 syscall, u32 roles,
				 u32 state)
{
	if (settings.trigger_ns && state == LKET_TASK_STATE_UNINTERRUPTIBLE &&
	    !(roles & ROLES_AWAITS_CHILD))
		watch_from_now(LKET_PEEK((struct task_struct *)task, pid));
	u64 file = call && lket_keeps_descriptor(syscall, roles)
			   ? lket_file_of_task(task, LKET_ARGUMENT(call, roles, FD))
			   : 0;

	if (state == LKET_TASK_STATE_UNINTERRUPTIBLE)
		note_nfs_mount(task, file);
	return file ? name_file(file) : 0;
}

__noinline int note_state(struct lket_thread_state *fields)
{
	if (fields)
		NOTE(THREAD_STATE, thread_state,
		     fields->present = lket_thread_state_present(fields->slept_in, fields->syscall,
								 fields->file),
		     bpf_probe_read_kernel(&record->present,
					   sizeof(*record) - sizeof(record->header),
					   &fields->present));
	return 0;
}

/* Notes each traced thread, and each other that is blocked or stopped. Yields a byte for each note.
 */
SEC("iter/task") int note_thread_states(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct lket_thread_state note __attribute__((aligned(8))) = { 0 };

	if (!task || task->exit_state || is_tracer(task))
		return 0;
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u8 state = lket_state_with_freezer(
		task, task_state_of(BPF_CORE_READ_BITFIELD(task, on_cpu), task->__state));
	bool is_stopped = state == LKET_TASK_STATE_STOPPED && !(task->flags & PF_KTHREAD);

	note.traced = !(task->flags & PF_KTHREAD) && task_scope(task) == LKET_SCOPE_TRACED &&
		      (!settings.by_cgroup || is_in_traced_cgroup(lket_address_of(task)));
	if (!note.traced && state != LKET_TASK_STATE_UNINTERRUPTIBLE && !is_stopped)
		return 0;
	note.tid = task->pid;
	note.state = state;
	note.iowait = BPF_CORE_READ_BITFIELD(task, in_iowait);
	name_with_cgroup(task);
	if (state != LKET_TASK_STATE_RUNNABLE)
		note.slept_in = NAME_STACK(bpf_get_task_stack, task, OF_SLEEPER);
	if (state != LKET_TASK_STATE_RUNNABLE && note.traced && lket_is_in_call(registers)) {
		u32 compat = lket_in_compat_call(task);
		u16 syscall = lket_syscall_id(compat, lket_syscall_number(registers));
		u32 roles = roles_of(compat, syscall);
		struct lket_call call = { 0 };

		lket_read_arguments(registers, compat, call.arguments + 1);
		if (!(roles & ROLES_UNWANTED)) {
			note.syscall = syscall;
			if (settings.is_light && !claim_call_mark(note.tid))
				set_call_mark(note.tid, mark_of(task, syscall, &call));
			note.file = file_of_open_call(lket_address_of(task), &call, syscall, roles,
						      state);
		}
	}
	note_state(&note);
	bpf_seq_write(context->meta->seq, &state, sizeof(state));
	return 0;
}

/*
 * The process may be one that hangs. bpf_find_vma() fails, and does not wait, if its mmap_lock is
 * held.
 */
LKET_INLINE void note_futex_of_sleeper(struct task_struct *task)
{
	struct lket_futex_call call;
	bool is_safe = false;

	if (!lket_read_futex_call(task, (void *)bpf_task_pt_regs(task), &call))
		return;
	if (lket_may_be_mutex(call.operation, call.value))
		bpf_find_vma(task, call.address, check_area, &is_safe, 0);
	if (is_safe)
		bpf_copy_from_user_task(call.mutex, sizeof(call.mutex), (void *)call.address, task,
					0);
	announce_futex(task, &call);
}

LKET_INLINE void note_file_lock_holder(struct task_struct *task)
{
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u8 kind;

	if (!lket_is_in_locking_call(task, registers, &kind))
		return;
	struct file *file =
		(void *)lket_file_of_task(lket_address_of(task), NATIVE_ARGUMENT(registers, 1));
	struct inode *inode = LKET_PEEK(file, f_inode);
	u64 list = lket_file_lock_list(inode, kind);

	if (list)
		emit_file_lock(task->pid, (u64)inode, kind, lket_only_blocker(list), LKET_ID_LOCK);
}

/* Notes what holds each thread back, so that a deadlock from before the trace is known for one. */
SEC("iter.s/task") int note_holders(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || task->exit_state || is_tracer(task))
		return 0;
	u8 state = lket_state_with_freezer(task, task_state_of(false, task->__state));
	struct lket_awaited_lock *awaited = awaited_by(task->pid);

	if (state == LKET_TASK_STATE_RUNNABLE) {
		if (settings.sees_quotas)
			emit_throttle(lket_address_of(task), LKET_ID_THROTTLED);
	} else if (state == LKET_TASK_STATE_STOPPED) {
		note_stop(lket_address_of(task));
	} else if (awaited->address && awaited->tid == task->pid) {
		emit_kernel_lock(lket_address_of(task), awaited->address, awaited->kind,
				 LKET_ID_LOCK);
	} else if (state == LKET_TASK_STATE_SLEEPING &&
		   lket_scope_of(task->pid) == LKET_SCOPE_TRACED) {
		note_futex_of_sleeper(task);
		note_file_lock_holder(task);
		if (!(task->flags & (PF_KTHREAD | PF_IO_WORKER)))
			note_channel(task, LKET_SEARCH_ALL);
	} else {
		return 0;
	}
	bpf_seq_write(context->meta->seq, &state, sizeof(state));
	return 0;
}
