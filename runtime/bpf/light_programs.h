/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What --light has in place of the syscall tracepoints. A thread's call is read from its registers
 * as it leaves its CPU, so a call that never blocks costs nothing.
 *
 * No hook shows a call's return, so two sleeps may belong to one call or to two. They are taken for
 * one if the thread has the same arguments, has finished no read or write in between, and still has
 * a flag that a return to user mode would have cleared. Where that cannot be told, each sleep is a
 * call of its own. A hash of the first two conditions, the call's mark, is kept for each thread.
 */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/kernel_types.h"
#include "bpf/open_files.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/switches.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/sockets.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/*
 * Whether a socket waits for an answer. The kernel has the times of TCP's last data only to the
 * tick, so the counts of segments say what has happened since the last look. A Unix socket knows
 * only whether its peer has yet to read.
 */
__noinline int awaits_answer(u64 id, u64 file)
{
	u64 socket = (u64)READ(socket, as_number((u64)READ(file, file, private_data)), sk);
	u16 family = READ(sock, socket, __sk_common.skc_family);
	u64 *last = &TABLE(tcp_segments)[id % LKET_FILE_SLOTS], asked = *last & 1;

	if (family == LKET_FAMILY_UNIX)
		return READ(sock, socket, sk_wmem_alloc.refs.counter) > 1;
	if (!lket_is_tcp(family, READ(sock, socket, sk_type)))
		return false;
	u32 sent = READ(tcp_sock, socket, data_segs_out),
	    received = READ(tcp_sock, socket, data_segs_in) << 1;

	if (!sent)
		asked = READ(sock, socket, __sk_common.skc_state) == LKET_SOCKET_CONNECTS;
	else if (sent != *last >> 32)
		asked = (int)(READ(tcp_sock, socket, lsndtime) -
			      READ(tcp_sock, socket, inet_conn.icsk_ack.lrcvtime)) >= 0;
	else if (received != (u32)*last - asked)
		asked = false;
	*last = (u64)sent << 32 | received | asked;
	return asked;
}

/* Every other open file has an id under one of its names, in which the top bit is clear. */
#define IS_SOCKET(id) ((id) >> 63)

struct blocked_call {
	u64 file, file2, path;
	u32 fd, tid;
	u16 syscall;
	u8 present, goes_on, asked;
};

#define FILL_BLOCKED                                                                               \
	LKET_UNPACKED(event->name) = call->syscall, event->present = call->present,                \
	event->goes_on = call->goes_on, event->asked = call->asked,                                \
	LKET_UNPACKED(event->fd) = call->fd, LKET_UNPACKED(event->file) = call->file

__noinline int emit_with_path(struct blocked_call *call)
{
	if (call)
		EMIT_WITH_TEXT(
			SYSCALL_BLOCKED, syscall_blocked, call->tid, FILL_BLOCKED,
			LKET_UNPACKED(event->file2) = call->file2,
			event->present |=
			LKET_IS_FILE(call->file2) * LKET_SYSCALL_BLOCKED_HAS_FILE2,
			size = put_text(level, size, call->path, LKET_MAX_PATH, TEXT_FROM_USER) &
			       ~TEXT_UNREAD);
	return 0;
}

/* `call` has its tid, its syscall and what its arguments give. */
LKET_INLINE void emit_blocked(struct blocked_call *call, bool has_fd, s64 fd2)
{
	if (has_fd) {
		u64 address = open_file(call->fd);

		call->file = name_file(address);
		if (!call->goes_on &&
		    TABLE(stored_files)[call->file % LKET_FILE_SLOTS] == call->file &&
		    forget_if_moved(call->file, address))
			name_file(address);
		call->present = LKET_SYSCALL_BLOCKED_HAS_FD |
				LKET_IS_FILE(call->file) * LKET_SYSCALL_BLOCKED_HAS_FILE;
		if (IS_SOCKET(call->file)) {
			call->asked = awaits_answer(call->file, address);
			call->present |= LKET_SYSCALL_BLOCKED_HAS_ASKED;
		}
	}
	if (unlikely(fd2 >= 0))
		call->file2 = name_file(open_file(fd2));
	if (unlikely(call->path | call->file2))
		emit_with_path(call);
	else
		EMIT_SIZED(SYSCALL_BLOCKED, syscall_blocked,
			   offsetof(struct lket_syscall_blocked, file2), call->tid, FILL_BLOCKED);
}

/*
 * Notes that the thread is traced, so that its time is reported even if it never blocks in a call.
 */
__noinline int note_traced(u32 tid)
{
	NOTE(THREAD_STATE, thread_state,
	     __builtin_memset(&record->present, 0, sizeof(*record) - sizeof(record->header)),
	     LKET_UNPACKED(record->tid) = tid, record->traced = true,
	     set_call_mark(tid, CALL_MARK_IS_KNOWN));
	return 0;
}

LKET_INLINE int note_call(u64 *arguments)
{
	struct task_struct *task = (void *)arguments[1];
	u32 tid = task->pid;

	if (scope_with_tid(task, tid) != LKET_SCOPE_TRACED ||
	    task->flags & (PF_KTHREAD | PF_IO_WORKER) || !in_traced_cgroup())
		return 0;
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u32 state = task_state_of((bool)arguments[0], arguments[3] * is_set(task->__state));
	u32 compat = lket_in_compat_call(task), number = lket_syscall_number(registers),
	    last = claim_call_mark(tid);
	struct blocked_call call = { .tid = name_with_tid(task, tid),
				     .syscall = lket_syscall_id(compat, number) };
	u32 roles = roles_of(compat, call.syscall);
	struct lket_call given;

	if (state == LKET_TASK_STATE_DEAD || !lket_is_in_call(registers) ||
	    roles & ROLES_UNWANTED) {
		WATCH(watch_stall(tid, state == LKET_TASK_STATE_UNINTERRUPTIBLE &&
					       !lket_is_in_call(registers)));
		set_call_mark(tid, last & CALL_MARK_IS_KNOWN);
		return last ? 0 : note_traced(tid);
	}
	lket_read_call(&given, registers, compat);
	u32 mark = mark_of(task, call.syscall, &given);
	bool goes_on = (last & ~CALL_MARK_IS_PLAIN) == mark && may_have_stayed_in_kernel(task);

	WATCH(watch_call(tid, goes_on,
			 state == LKET_TASK_STATE_UNINTERRUPTIBLE &&
				 !(roles & ROLES_AWAITS_CHILD)));
	call.goes_on = goes_on;
	/*
	 * In close() the descriptor may already be another file's, and an exec's path may be gone
	 * with the old program.
	 */
	bool has_fd = LKET_HAS_ROLE(roles, FD) &&
		      (lket_keeps_descriptor(call.syscall, roles) || LKET_HAS_ROLE(roles, PATH));
	s64 fd2 = LKET_HAS_ROLE(roles, FD2) ? (int)LKET_ARGUMENT(&given, roles, FD2) : -1;

	call.fd = LKET_ARGUMENT(&given, roles, FD);
	call.path = lket_is_exec(compat, number) ? 0 : LKET_ARGUMENT(&given, roles, PATH);
	if (!compat && is_poll(number) && (u32)given.arguments[2] == 1)
		has_fd =
			!bpf_probe_read_user(&call.fd, sizeof(call.fd), (void *)given.arguments[1]);
	emit_blocked(&call, has_fd, fd2);
	bool is_plain =
		!call.path &&
		(!call.file || TABLE(stored_files)[call.file % LKET_FILE_SLOTS] != call.file);

	set_call_mark(tid, mark | is_plain * CALL_MARK_IS_PLAIN);
	return 0;
}

/* It also does the work of tskdispatch_ctxswitch, which saves the kernel a call. */
PROGRAM("tp_btf/sched_switch", syscall_blocked)
{
	learn_flags((struct task_struct *)arguments[2]);
	note_call(arguments);
	return emit_switch(arguments);
}

#ifdef __TARGET_ARCH_arm64
/* Only for a kernel that has no flag to show a return. */
PROGRAM("tp_btf/sys_exit", follow_return)
{
	u32 tid = current_task()->pid;

	if (lket_scope_of(tid) == LKET_SCOPE_TRACED)
		set_call_mark(tid, claim_call_mark(tid) & CALL_MARK_IS_KNOWN);
	return 0;
}
#endif
