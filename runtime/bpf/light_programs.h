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
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "format/generated/syscall_table.h"
#include "kernel/futexes.h"
#include "kernel/sockets.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/*
 * Whether a socket waits for an answer. The kernel has the times of TCP's last data only to the
 * tick, so the counts of segments say what has happened since the last look. A Unix socket knows
 * only whether its peer has yet to read.
 */
LKET_INLINE bool awaits_answer(u64 id, u64 socket, bool is_typed)
{
	u16 family = LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_family);

	if (family == LKET_FAMILY_UNIX)
		return LKET_MEMBER(is_typed, sock, socket, sk_wmem_alloc.refs.counter) > 1;
	if (!lket_is_tcp(family, LKET_MEMBER(is_typed, sock, socket, sk_type)) ||
	    !lket_cast_to_tcp(&socket, is_typed))
		return false;
	u64 *last = &FILE_SLOT(id).segments, asked = *last & 1;
	u32 sent = LKET_MEMBER(is_typed, tcp_sock, socket, data_segs_out),
	    received = LKET_MEMBER(is_typed, tcp_sock, socket, data_segs_in) << 1;

	if (!sent)
		asked = LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_state) ==
			LKET_SOCKET_CONNECTS;
	else if (sent != *last >> 32)
		asked = (int)(LKET_MEMBER(is_typed, tcp_sock, socket, lsndtime) -
			      LKET_MEMBER(is_typed, tcp_sock, socket,
					  inet_conn.icsk_ack.lrcvtime)) >= 0;
	else if (received != (u32)*last - asked)
		asked = false;
	u64 now = (u64)sent << 32 | received | asked;

	/* Threads on many CPUs may wait on one listener, and must not all write its slot. */
	if (*last != now)
		*last = now;
	return asked;
}

__noinline int file_awaits_answer(u64 id, u64 file)
{
	struct file_slot *slot = &FILE_SLOT(id);
	u64 socket = READ_ONCE(slot->socket);

	if (slot->socket_id != id + socket) {
		struct socket *holder = LKET_PEEK((struct file *)file, private_data);

		slot->socket = socket = (u64)LKET_PEEK(holder, sk);
		slot->socket_id = id + socket;
	}
	return awaits_answer(id, socket, false);
}

/* Every other open file has an id under one of its names, in which the top bit is clear. */
#define IS_SOCKET(id) ((id) >> 63)

LKET_INLINE bool is_stored(u64 id)
{
	return id && FILE_SLOT(id).stored == id;
}

LKET_INLINE void set_file(struct blocked_call *call, u64 id)
{
	call->file = id;
	call->present = LKET_SYSCALL_BLOCKED_HAS_FD |
			LKET_IS_FILE(id) * LKET_SYSCALL_BLOCKED_HAS_FILE |
			IS_SOCKET(id) * LKET_SYSCALL_BLOCKED_HAS_ASKED;
}

/* Fills in what the call's descriptor gives. Returns whether the file is on storage. */
__noinline int read_any_descriptor(struct blocked_call *call)
{
	if (!call)
		return false;
	/* This does without name_file(), because Linux 6.1 has no stack for one more call. */
	u64 address = open_file(call->fd), signature = signature_of(address);
	u64 id = address ? name_by_signature(address, signature) : 0;
	bool on_storage = is_stored(id);

	if (!call->goes_on && on_storage && forget_if_moved(id, address))
		name_unknown_file(address, signature);
	set_file(call, id);
	if (IS_SOCKET(id))
		call->asked = file_awaits_answer(id, address);
	return on_storage;
}

/*
 * The same with no helper's reads, for what most short waits are on: a socket, a pipe or an event
 * descriptor that the trace has named. Returns false for anything else.
 */
LKET_INLINE bool read_known_descriptor(struct task_struct *task, struct blocked_call *call)
{
	struct file *file;

	if (!find_typed_file(task, call->fd, &file) || !lket_address_of(file))
		return false;
	u64 id = named_file(signature_of_typed(file));

	if (!id || is_stored(id))
		return false;
	set_file(call, id);
	if (!IS_SOCKET(id))
		return true;
	struct socket *holder =
		settings.can_cast ? CAST(socket, file->private_data) : bpf_sock_from_file(file);

	call->asked = holder && awaits_answer(id, (u64)holder->sk, true);
	return true;
}

/* For a call with a path or a second descriptor, whose record is longer. */
__noinline int emit_with_path(struct blocked_call *call, u64 path, u64 file2)
{
	if (call)
		EMIT_WITH_TEXT(SYSCALL_BLOCKED, syscall_blocked, current_task()->pid,
			       fill_blocked(event, call), LKET_UNPACKED(event->file2) = file2,
			       event->present |=
			       LKET_IS_FILE(file2) * LKET_SYSCALL_BLOCKED_HAS_FILE2,
			       size = put_text(level, size, path, LKET_MAX_PATH, TEXT_FROM_USER) &
				      ~TEXT_UNREAD);
	return 0;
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

/* For a thread that is in no call, or in one that is left out. */
LKET_INLINE bool note_no_call(u32 tid, u32 last, bool is_stalled)
{
	WATCH_SLEEP(tid, is_stalled, watch_stall(tid, is_stalled));
	set_call_mark(tid, last & CALL_MARK_IS_KNOWN);
	if (!last)
		note_traced(tid);
	return false;
}

/* Returns whether `call` is to be recorded with the switch. */
LKET_INLINE bool read_call(const struct context_switch *change, struct blocked_call *call)
{
	struct task_struct *task = change->previous;
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	bool blocks = change->state == LKET_TASK_STATE_UNINTERRUPTIBLE;
	u32 tid = change->previous_tid, last = claim_call_mark(tid);
	u32 number = lket_syscall_number(registers);

	if (change->state == LKET_TASK_STATE_DEAD || !lket_is_in_call(registers))
		return note_no_call(tid, last, blocks);
	u32 compat = lket_in_compat_call(task);
	u16 syscall = lket_syscall_id(compat, number);
	u32 roles = roles_of(compat, syscall);
	struct lket_call given;

	if (settings.by_syscall && roles & ROLES_UNWANTED)
		return note_no_call(tid, last, false);
	lket_read_call(&given, registers, compat);
	u32 mark = mark_of(task, syscall, &given);
	bool goes_on = (last & ~CALL_MARK_IS_PLAIN) == mark && may_have_stayed_in_kernel(task);

	WATCH_SLEEP(tid, blocks, watch_call(tid, goes_on, blocks && !(roles & ROLES_AWAITS_CHILD)));
	*call = (struct blocked_call){ .fd = LKET_ARGUMENT(&given, roles, FD),
				       .syscall = syscall,
				       .goes_on = goes_on };
	/*
	 * In close() the descriptor may already be another file's, and an exec's path may be gone
	 * with the old program.
	 */
	bool has_fd = LKET_HAS_ROLE(roles, FD) &&
		      (lket_keeps_descriptor(syscall, roles) || LKET_HAS_ROLE(roles, PATH));

	if (!compat && is_poll(number) && (u32)given.arguments[2] == 1)
		has_fd = !bpf_probe_read_user(&call->fd, sizeof(call->fd),
					      (void *)given.arguments[1]);
	bool is_plain = !has_fd || read_known_descriptor(task, call) || !read_any_descriptor(call);

	if (unlikely(roles & (7 << LKET_ROLE_PATH | 7 << LKET_ROLE_FD2))) {
		u64 path = lket_is_exec(compat, number) ? 0 : LKET_ARGUMENT(&given, roles, PATH);
		int fd2 = LKET_HAS_ROLE(roles, FD2) ? LKET_ARGUMENT(&given, roles, FD2) : -1;
		u64 file2 = fd2 >= 0 ? name_file(open_file(fd2)) : 0;

		if (path | file2) {
			set_call_mark(tid, mark | (is_plain && !path) * CALL_MARK_IS_PLAIN);
			emit_with_path(call, path, file2);
			return false;
		}
	}
	set_call_mark(tid, mark | is_plain * CALL_MARK_IS_PLAIN);
	return true;
}

/* It also does the work of tskdispatch_ctxswitch, which saves the kernel a call. */
PROGRAM("tp_btf/sched_switch", syscall_blocked)
{
	struct context_switch change;
	struct blocked_call call;

	learn_flags((struct task_struct *)arguments[2]);
	if (!read_switch(&change, arguments))
		return 0;
	if (!(change.traits & HAS_CALLS) || !in_traced_cgroup() || !read_call(&change, &call))
		return emit_switch(&change, NULL, NULL);
	struct lket_futex_call futex;

	if (call.syscall == lket_syscall_id(false, LKET_NATIVE_CALL(FUTEX)) &&
	    read_futex(&change, &futex))
		return emit_switch(&change, &call, &futex);
	return emit_switch(&change, &call, NULL);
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
