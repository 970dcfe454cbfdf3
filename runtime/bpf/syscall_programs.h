/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syscall group. */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/connections.h"
#include "bpf/kernel_types.h"
#include "bpf/open_files.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/recent_files.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "format/generated/syscall_table.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/values.h"

#define PATHS_UNREAD(tid) TABLE(paths_unread)[(u64)(tid) % LKET_MAX_TIDS / 64]
#define BIT_OF(tid) (1ull << (tid) % 64)

/* Returns the record's new size. Notes whether a path has to be read again at the return. */
__noinline u32 put_paths(u32 level, u32 size, struct lket_call *call, u32 roles, u32 tid)
{
	if (!call)
		return size;
	u64 second = LKET_ARGUMENT(call, roles, PATH2);
	u32 both = size = put_text(level, size, LKET_ARGUMENT(call, roles, PATH), LKET_MAX_PATH,
				   TEXT_FROM_USER);

	if (second || LKET_HAS_ROLE(roles, FD2))
		both |= size =
			put_text(level, size & ~TEXT_UNREAD, second, LKET_MAX_PATH, TEXT_FROM_USER);
	if (both & TEXT_UNREAD &&
	    !(__sync_fetch_and_or(&PATHS_UNREAD(tid), BIT_OF(tid)) & BIT_OF(tid)))
		__sync_fetch_and_add(&tables.paths_unread_count, 1);
	return size & ~TEXT_UNREAD;
}

/* If the call has one. Returns the record's new size. */
__noinline u32 put_second_descriptor(u32 level, u64 size, struct named_call *named, u32 roles)
{
	struct scratch *scratch = scratch_at(level);

	if (!scratch || !named || !LKET_HAS_ROLE(roles, FD2) ||
	    size > SCRATCH_SIZE - sizeof(struct lket_entry_tail))
		return size;
	struct lket_syscall_entry *event = (void *)scratch->record;
	struct lket_entry_tail *tail = (void *)(scratch->record + size);

	LKET_UNPACKED(tail->fd2) = LKET_ARGUMENT(&named->call, roles, FD2);
	LKET_UNPACKED(tail->file2) = named->file2;
	event->present |= LKET_SYSCALL_ENTRY_HAS_FD2 |
			  LKET_IS_FILE(named->file2) * LKET_SYSCALL_ENTRY_HAS_FILE2;
	return size + sizeof(*tail);
}

/* Has few branches on the roles, each of which doubles the verifier's work. */
__noinline int enter_with_arguments(struct named_call *named, u32 syscall, u32 roles, u32 compat,
				    u32 tid)
{
	if (!named)
		return 0;
	struct lket_call *call = &named->call;
	u32 fd = LKET_ARGUMENT(call, roles, FD);
	u64 file = named->file, bytes = LKET_ARGUMENT(call, roles, SIZE);
	u8 present = lket_entry_present(roles, file);

	if (unlikely(roles & LKET_VECTOR_ROLES)) {
		bytes = size_of_vectors(call, roles, compat);
		present |= (~bytes >> 63) * LKET_SYSCALL_ENTRY_HAS_SIZE;
	}
	u64 offset = lket_offset_argument(call, roles, compat);

#define FILL_ARGUMENTS                                                                             \
	LKET_UNPACKED(event->name) = syscall, event->present = present,                            \
	LKET_UNPACKED(event->fd) = fd, LKET_UNPACKED(event->file) = file,                          \
	LKET_UNPACKED(event->size) = bytes, LKET_UNPACKED(event->offset) = offset,                 \
	LKET_UNPACKED(event->flags) = LKET_ARGUMENT(call, roles, FLAGS)
	if (!(roles & (LKET_PATH_ROLES | 7 << LKET_ROLE_FD2)))
		EMIT_SIZED(AT_SYSCALL_ENTRY, SYSCALL_ENTRY, syscall_entry,
			   sizeof(struct lket_syscall_entry), tid, FILL_ARGUMENTS);
	else
		EMIT_WITH_TEXT(SYSCALL_ENTRY, syscall_entry, tid, FILL_ARGUMENTS,
			       size = put_paths(level, size, call, roles, tid),
			       size = put_second_descriptor(level, size, named, roles));
	return 0;
}

/* read(), write() and their like have these arguments, and perhaps an offset or flags after them.
 */
#define TRANSFER_ROLES (1 << LKET_ROLE_FD | 3 << LKET_ROLE_SIZE)
#define AT_OFFSET (4 << LKET_ROLE_OFFSET)
#define WITH_FLAGS (4 << LKET_ROLE_FLAGS)

/* These are most of a server's calls, so they have a fast path and a record that ends early. */
LKET_INLINE void emit_transfer_entry(struct slot *slot, struct pt_regs *registers, u32 tid,
				     u32 syscall, u32 fd, u64 file, u32 fourth)
{
	u32 size = fourth == AT_OFFSET ? offsetof(struct lket_syscall_entry, flags)
		   : fourth	       ? sizeof(struct lket_syscall_entry)
				       : offsetof(struct lket_syscall_entry, offset);
	struct lket_syscall_entry *event = reserve_begun(slot, size, 1);

	if (!event)
		return;
	stamp(slot, &event->header, LKET_ID_SYSCALL_ENTRY, size, tid);
	LKET_UNPACKED(event->name) = syscall;
	event->present = LKET_SYSCALL_ENTRY_HAS_FD | LKET_SYSCALL_ENTRY_HAS_SIZE |
			 LKET_IS_FILE(file) * LKET_SYSCALL_ENTRY_HAS_FILE |
			 (fourth == AT_OFFSET) * LKET_SYSCALL_ENTRY_HAS_OFFSET |
			 (fourth == WITH_FLAGS) * LKET_SYSCALL_ENTRY_HAS_FLAGS;
	LKET_UNPACKED(event->fd) = fd;
	LKET_UNPACKED(event->file) = file;
	LKET_UNPACKED(event->size) = NATIVE_ARGUMENT(registers, 3);
	if (fourth)
		LKET_UNPACKED(event->offset) =
			fourth == AT_OFFSET ? NATIVE_ARGUMENT(registers, 4) : 0;
	if (fourth == WITH_FLAGS)
		LKET_UNPACKED(event->flags) = NATIVE_ARGUMENT(registers, 4);
	commit_as(slot, size, AT_SYSCALL_ENTRY);
}

/* With a filter on calls, a task is named only by one that passes. */
LKET_INLINE void name_for_all_calls(struct task_struct *task, u32 tid)
{
	if (!settings.filters_calls && *named_slot(name_with_tid(task, tid)) == tid)
		*scope_byte(tid) = LKET_SCOPE_TRACED | SCOPE_IS_NAMED;
}

/* Returns whether the call is to be recorded. */
LKET_INLINE bool filter_entry(struct task_struct *task, u32 tid, u32 roles)
{
	if (roles & ROLES_UNWANTED || !in_traced_cgroup())
		return false;
	name_with_tid(task, tid);
	WATCH(roles & ROLES_AWAITS_CHILD ? watch_nothing(tid)
					 : begin_watch(tid, LKET_TRIGGER_KIND_SYSCALL, tid));
	return true;
}

/* `fourth` is the role of that argument, or 0. */
LKET_INLINE int enter_transfer(struct task_struct *task, struct pt_regs *registers, u32 tid,
			       u32 syscall, u32 fourth)
{
	if (settings.filters_calls && !filter_entry(task, tid, TRANSFER_ROLES | fourth))
		return 0;
	u32 fd = low_half(NATIVE_ARGUMENT(registers, 1));
	struct slot slot;
	u64 file;

	if (begin_transfer(&slot, task, tid, fd, &file))
		emit_transfer_entry(&slot, registers, tid, syscall, fd, file, fourth);
	return 0;
}

LKET_INLINE bool is_noted_accept(u32 compat, u32 number)
{
	return settings.accepts_at_return && !compat && LKET_NATIVE_CALL(IS_ACCEPT)(number);
}

LKET_INLINE void enter_other(struct task_struct *task, struct pt_regs *registers, u32 tid,
			     u16 syscall, u32 roles, u32 compat)
{
	struct named_call named;

	/* A call with no descriptor and no path changes no file's name. */
	if (roles)
		forget_recent_files();
	if (settings.filters_calls && !filter_entry(task, tid, roles))
		return;
	if (!roles) {
		EMIT_SIZED(AT_SYSCALL_ENTRY, SYSCALL_ENTRY, syscall_entry,
			   offsetof(struct lket_syscall_entry, present), tid,
			   LKET_UNPACKED(event->name) = syscall);
		return;
	}
	/*
	 * Clearing SCOPE_IS_NAMED sends the return down the slow path, which looks at the
	 * new file.
	 */
	if (is_open(compat, LKET_SYSCALL_NUMBER(syscall)) ||
	    is_noted_accept(compat, LKET_SYSCALL_NUMBER(syscall)))
		*scope_byte(tid) = LKET_SCOPE_TRACED;
	named.file2 = 0;
	lket_read_call(&named.call, registers, compat);
	u32 fd = LKET_HAS_ROLE(roles, FD) ? LKET_ARGUMENT(&named.call, roles, FD) : -1;

	named.file = (int)fd >= 0 ? name_descriptor(task, fd) : 0;
	/* This is done here because Linux 6.1 has no stack left for it one call further down. */
	if (unlikely(LKET_HAS_ROLE(roles, FD2)))
		named.file2 = name_file(open_file(LKET_ARGUMENT(&named.call, roles, FD2)));
	enter_with_arguments(&named, syscall, roles, compat, tid);
}

PROGRAM("tp_btf/sys_enter", syscall_entry)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, scope = *scope_byte(tid);

	if (scope != (LKET_SCOPE_TRACED | SCOPE_IS_NAMED)) {
		if (scope == LKET_SCOPE_UNTRACED)
			return 0;
		scope = scope ?: decide_scope(lket_address_of(task));
		if (scope == LKET_SCOPE_TRACED_FROM_EXEC &&
		    lket_is_exec(lket_in_compat_call(task), arguments[1]))
			*scope_byte(tid) = LKET_SCOPE_TRACED;
		else if (scope != LKET_SCOPE_TRACED)
			return 0;
		name_for_all_calls(task, tid);
	}
	struct pt_regs *registers = (void *)arguments[0];
	u64 number = arguments[1];
	u32 compat = false, roles;

	if (lket_is_usual_call(task, &number)) {
		roles = TABLE(roles)[0][number];
		number = lket_syscall_id(false, number);
		/* Each has a copy of the code, which keeps its roles out of the registers. */
		if (roles == (TRANSFER_ROLES | AT_OFFSET))
			return enter_transfer(task, registers, tid, number, AT_OFFSET);
		if (roles == TRANSFER_ROLES)
			return enter_transfer(task, registers, tid, number, 0);
		if (roles == (TRANSFER_ROLES | WITH_FLAGS))
			return enter_transfer(task, registers, tid, number, WITH_FLAGS);
	} else {
		compat = lket_in_compat_call(task);
		number = lket_syscall_id(compat, number);
		roles = roles_of(compat, number);
	}
	enter_other(task, registers, tid, number, roles, compat);
	return 0;
}

/* By now the kernel has paged the paths in. */
__noinline int return_with_paths(struct lket_call *call, u32 syscall, u32 roles, s64 result)
{
	struct task_struct *task = current_task();

	if (call)
		EMIT_WITH_TEXT(SYSCALL_RETURN, syscall_return, in_task(task),
			       LKET_UNPACKED(event->name) = syscall,
			       LKET_UNPACKED(event->ret) = result,
			       size = put_paths(level, size, call, roles, task->pid));
	__sync_fetch_and_and(&PATHS_UNREAD(task->pid), ~BIT_OF((u32)task->pid));
	__sync_fetch_and_add(&tables.paths_unread_count, -1);
	return 0;
}

LKET_INLINE void emit_return(u64 *arguments, struct task_struct *task, u32 tid, u16 syscall)
{
	if (unlikely(tables.paths_unread_count) && PATHS_UNREAD(tid) & BIT_OF(tid)) {
		struct pt_regs *registers = (void *)arguments[0];
		u32 compat = lket_in_compat_call(task);
		struct lket_call call = { 0 };

		/* After a successful exec the paths are gone. */
		if (arguments[1] || !lket_is_exec(compat, lket_syscall_number(registers)))
			lket_read_arguments(registers, compat, call.arguments + 1);
		return_with_paths(&call, syscall, roles_of(compat, syscall), arguments[1]);
	} else {
		EMIT_SIZED(AT_SYSCALL_RETURN, SYSCALL_RETURN, syscall_return,
			   sizeof(struct lket_syscall_return), tid,
			   LKET_UNPACKED(event->name) = syscall,
			   LKET_UNPACKED(event->ret) = arguments[1]);
	}
}

LKET_INLINE void check_opened_path(int fd)
{
	u64 address = fd >= 0 ? open_file(fd) : 0;

	if (address && in_traced_cgroup())
		forget_if_moved(name_file(address), address);
}

static __noinline int note_accepted(int fd)
{
	struct file *file = fd >= 0 ? (void *)open_file(fd) : NULL;
	struct socket *holder = LKET_PEEK(file, private_data);

	return holder && LKET_PEEK(holder, file) == file ? emit_accept((u64)LKET_PEEK(holder, sk))
							 : 0;
}

PROGRAM("tp_btf/sys_exit", syscall_return)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, scope = *scope_byte(tid);

	if (scope != (LKET_SCOPE_TRACED | SCOPE_IS_NAMED)) {
		if (scope == LKET_SCOPE_UNTRACED ||
		    (scope ?: decide_scope(lket_address_of(task))) != LKET_SCOPE_TRACED)
			return 0;
		name_for_all_calls(task, tid);
		u32 compat = lket_in_compat_call(task),
		    call = lket_syscall_number((void *)arguments[0]);

		if (is_open(compat, call))
			check_opened_path(arguments[1]);
		else if (is_noted_accept(compat, call))
			note_accepted(arguments[1]);
	}
	u64 number = lket_syscall_number((void *)arguments[0]);
	u16 syscall = lket_is_usual_call(task, &number)
			      ? lket_syscall_id(false, number)
			      : lket_syscall_id(lket_in_compat_call(task), number);

	if (!settings.filters_calls) {
		emit_return(arguments, task, tid, syscall);
	} else if (!(roles_of(lket_in_compat_call(task), syscall) & ROLES_UNWANTED) &&
		   in_traced_cgroup()) {
		emit_return(arguments, task, name_with_tid(task, tid), syscall);
		WATCH(end_watch(tid, true));
	}
	return 0;
}
