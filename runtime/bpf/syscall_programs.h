/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syscall group. */
#include "bpf/arguments.h"
#include "bpf/names.h"

#define PATH_ROLES (7 << LKET_ROLE_PATH | 7 << LKET_ROLE_PATH2)
#define VECTOR_ROLES (7 << LKET_ROLE_VECTORS | 7 << LKET_ROLE_MESSAGE)

#define PATHS_OWED(tid) tables.paths_owed[(u64)(tid) % LKET_MAX_TIDS / 64]
#define BIT_OF(tid) (1ull << (tid) % 64)

/* Returns the record's new size. Notes whether a path has to be read again at the return. */
__noinline u32 put_paths(u32 level, u32 size, struct call *call, u32 roles, u32 tid)
{
	if (!call)
		return size;
	u64 second = ARGUMENT(call, roles, PATH2);
	u32 both = size =
		put_text(level, size, ARGUMENT(call, roles, PATH), LKET_MAX_PATH, TEXT_FROM_USER);

	if (second || LKET_HAS_ROLE(roles, FD2))
		both |= size =
			put_text(level, size & ~TEXT_UNREAD, second, LKET_MAX_PATH, TEXT_FROM_USER);
	if (both & TEXT_UNREAD)
		__sync_fetch_and_or(&PATHS_OWED(tid), BIT_OF(tid));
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

	WHOLE(tail->fd2) = ARGUMENT(&named->call, roles, FD2);
	WHOLE(tail->file2) = named->file2;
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
	struct call *call = &named->call;
	u32 any = roles | roles >> 1 | roles >> 2, fd = ARGUMENT(call, roles, FD);
	u64 file = named->file;
	u64 offset = ARGUMENT(call, roles, OFFSET), bytes = ARGUMENT(call, roles, SIZE);
	u8 present = (any >> LKET_ROLE_FD & 1) * LKET_SYSCALL_ENTRY_HAS_FD |
		     LKET_IS_FILE(file) * LKET_SYSCALL_ENTRY_HAS_FILE |
		     (any >> LKET_ROLE_SIZE & 1) * LKET_SYSCALL_ENTRY_HAS_SIZE |
		     (any >> LKET_ROLE_OFFSET & 1) * LKET_SYSCALL_ENTRY_HAS_OFFSET |
		     (any >> LKET_ROLE_FLAGS & 1) * LKET_SYSCALL_ENTRY_HAS_FLAGS;

	if (unlikely(roles & VECTOR_ROLES)) {
		bytes = size_of_vectors(call, roles, compat);
		present |= (~bytes >> 63) * LKET_SYSCALL_ENTRY_HAS_SIZE;
	}
	if (compat)
		offset = LKET_HAS_ROLE(roles, HIGH) ? ARGUMENT(call, roles, HIGH) << 32 | offset
						    : (s64)(int)offset;
#define FILL_ARGUMENTS                                                                             \
	WHOLE(event->name) = syscall, event->present = present, WHOLE(event->fd) = fd,             \
	WHOLE(event->file) = file, WHOLE(event->size) = bytes, WHOLE(event->offset) = offset,      \
	WHOLE(event->flags) = ARGUMENT(call, roles, FLAGS)
	if (!(roles & (PATH_ROLES | 7 << LKET_ROLE_FD2)))
		EMIT(SYSCALL_ENTRY, syscall_entry, tid, FILL_ARGUMENTS);
	else
		EMIT_WITH_TEXT(SYSCALL_ENTRY, syscall_entry, tid, FILL_ARGUMENTS,
			       size = put_paths(level, size, call, roles, tid),
			       size = put_second_descriptor(level, size, named, roles));
	return 0;
}

PROGRAM("tp_btf/sys_enter", syscall_entry)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, scope = scope_with_tid(task, tid), number = arguments[1];

	if (scope != SCOPE_TRACED) {
		if (scope != SCOPE_TRACED_FROM_EXEC || !is_exec(in_compat_call(task), number))
			return 0;
		scope_on_exec(task);
	}
	u32 compat = in_compat_call(task);
	u16 syscall = syscall_id(compat, number);
	u32 roles = roles_of(compat, syscall);

	if ((settings.by_syscall && roles & ROLES_UNWANTED) || !in_traced_cgroup())
		return 0;
	name_with_tid(task, tid);
	WATCH(roles & ROLES_AWAITS_CHILD ? watch_nothing(tid)
					 : begin_watch(tid, LKET_TRIGGER_KIND_SYSCALL, tid));
	if (roles) {
		struct named_call named;
		struct call *call = &named.call;

		call->arguments[0] = call->arguments[7] = named.file = named.file2 = 0;
		read_arguments((void *)arguments[0], compat, call->arguments + 1);
		/* Here, since Linux 6.1 has no stack left for it one call further down. */
		if (LKET_HAS_ROLE(roles, FD))
			named.file = name_descriptor(ARGUMENT(call, roles, FD));
		if (unlikely(LKET_HAS_ROLE(roles, FD2)))
			named.file2 = name_descriptor(ARGUMENT(call, roles, FD2));
		return enter_with_arguments(&named, syscall, roles, compat, tid);
	}
	EMIT_SIZED(SYSCALL_ENTRY, syscall_entry, offsetof(struct lket_syscall_entry, present), tid,
		   WHOLE(event->name) = syscall);
	return 0;
}

/* By now the kernel has paged the paths in. */
__noinline int return_with_paths(struct call *call, u32 syscall, u32 roles, s64 result)
{
	struct task_struct *task = current_task();

	if (call)
		EMIT_WITH_TEXT(SYSCALL_RETURN, syscall_return, in_task(task),
			       WHOLE(event->name) = syscall, WHOLE(event->ret) = result,
			       size = put_paths(level, size, call, roles, task->pid));
	__sync_fetch_and_and(&PATHS_OWED(task->pid), ~BIT_OF((u32)task->pid));
	return 0;
}

PROGRAM("tp_btf/sys_exit", syscall_return)
{
	struct task_struct *task = current_task();
	struct pt_regs *registers = (void *)arguments[0];
	u32 tid = task->pid;

	if (scope_with_tid(task, tid) != SCOPE_TRACED || !in_traced_cgroup())
		return 0;
	u32 compat = in_compat_call(task), number = syscall_number(registers);
	u16 syscall = syscall_id(compat, number);
	s64 result = arguments[1];

	if (settings.by_syscall && roles_of(compat, syscall) & ROLES_UNWANTED)
		return 0;
	if (unlikely(PATHS_OWED(tid)) && PATHS_OWED(tid) & BIT_OF(tid)) {
		struct call call = { 0 };

		/* After a successful exec the paths are gone. */
		if (result || !is_exec(compat, number))
			read_arguments(registers, compat, call.arguments + 1);
		return_with_paths(&call, syscall, roles_of(compat, syscall), result);
		WATCH(end_watch(tid, true));
		return 0;
	}
	EMIT(SYSCALL_RETURN, syscall_return, name_with_tid(task, tid), WHOLE(event->name) = syscall,
	     WHOLE(event->ret) = result);
	WATCH(end_watch(tid, true));
	return 0;
}
