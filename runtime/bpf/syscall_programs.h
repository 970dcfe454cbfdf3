/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syscall group. */
#include "bpf/names.h"

#define PATH_ROLES (7 << LKET_ROLE_PATH | 7 << LKET_ROLE_PATH2)
#define HAS(roles, role) (LKET_ROLE_POSITION(roles, LKET_ROLE_##role) != 0)

/* Argument 0 stands for a role that the call lacks, and is 0. */
struct call {
	u64 arguments[8];
};

#define ARGUMENT(call, roles, role)                                                                \
	(call)->arguments[LKET_ROLE_POSITION((u64)(roles), LKET_ROLE_##role)]

INLINE u32 roles_of(u32 compat, u16 syscall)
{
	u64 number = LKET_SYSCALL_NUMBER(syscall);

	if (unlikely(number > LKET_SYSCALL_TABLE_SIZE))
		number = LKET_SYSCALL_TABLE_SIZE;
	return tables.roles[compat][number];
}

INLINE u32 *paths_owed(u32 tid)
{
	return &tables.paths_owed[(u64)tid % SMALL_SLOTS];
}

/* Returns the record's new size. Notes whether a path has to be read again at the return. */
INLINE u32 put_paths(u32 level, u32 size, u64 first, u64 second, u32 tid)
{
	u32 both = size = put_text(level, size, first, LKET_MAX_PATH, TEXT_FROM_USER);

	if (second)
		both |= size =
			put_text(level, size & ~TEXT_UNREAD, second, LKET_MAX_PATH, TEXT_FROM_USER);
	if (both & TEXT_UNREAD)
		*paths_owed(tid) = tid;
	return size & ~TEXT_UNREAD;
}

/* Has no branch on the roles, each of which would double the verifier's work. */
__noinline int enter_with_arguments(struct call *call, u32 syscall, u32 roles, u32 compat)
{
	struct task_struct *task = current_task();
	struct lket_syscall_entry fields;

	if (!call)
		return 0;
	u64 offset = ARGUMENT(call, roles, OFFSET);
	u32 any = roles | roles >> 1 | roles >> 2;

	fields.name = syscall;
	fields.fd = ARGUMENT(call, roles, FD);
	fields.size = ARGUMENT(call, roles, SIZE);
	fields.flags = ARGUMENT(call, roles, FLAGS);
	fields.offset = !compat		   ? offset
			: HAS(roles, HIGH) ? ARGUMENT(call, roles, HIGH) << 32 | offset
					   : (s64)(int)offset;
	fields.file = HAS(roles, FD) ? name_descriptor(task, fields.fd) : 0;
	fields.present = (any >> LKET_ROLE_FD & 1) * LKET_SYSCALL_ENTRY_HAS_FD |
			 (fields.file >> 63) * LKET_SYSCALL_ENTRY_HAS_FILE |
			 (any >> LKET_ROLE_SIZE & 1) * LKET_SYSCALL_ENTRY_HAS_SIZE |
			 (any >> LKET_ROLE_OFFSET & 1) * LKET_SYSCALL_ENTRY_HAS_OFFSET |
			 (any >> LKET_ROLE_FLAGS & 1) * LKET_SYSCALL_ENTRY_HAS_FLAGS;
#define COPY_FIELDS                                                                                \
	event->name = fields.name, event->present = fields.present, event->fd = fields.fd,         \
	event->file = fields.file, event->size = fields.size, event->offset = fields.offset,       \
	event->flags = fields.flags
	if (roles & PATH_ROLES)
		EMIT_WITH_TEXT(SYSCALL_ENTRY, syscall_entry, in_task(task), COPY_FIELDS,
			       size = put_paths(level, size, ARGUMENT(call, roles, PATH),
						ARGUMENT(call, roles, PATH2), task->pid));
	else
		EMIT(SYSCALL_ENTRY, syscall_entry, in_task(task), COPY_FIELDS);
	return 0;
}

PROGRAM("tp_btf/sys_enter", syscall_entry)
{
	struct task_struct *task = current_task();
	u32 scope = task_scope(task), number = arguments[1];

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
	if (roles) {
		struct call call = { 0 };

		read_arguments((void *)arguments[0], compat, call.arguments + 1);
		return enter_with_arguments(&call, syscall, roles, compat);
	}
	EMIT_SIZED(SYSCALL_ENTRY, syscall_entry, offsetof(struct lket_syscall_entry, present),
		   in_task(task), event->name = syscall);
	return 0;
}

/* By now the kernel has paged the paths in. */
__noinline int return_with_paths(struct call *call, u32 syscall, u32 roles, s64 result)
{
	struct task_struct *task = current_task();

	if (call)
		EMIT_WITH_TEXT(SYSCALL_RETURN, syscall_return, in_task(task), event->name = syscall,
			       event->ret = result,
			       size = put_paths(level, size, ARGUMENT(call, roles, PATH),
						ARGUMENT(call, roles, PATH2), task->pid));
	*paths_owed(task->pid) = 0;
	return 0;
}

PROGRAM("tp_btf/sys_exit", syscall_return)
{
	struct task_struct *task = current_task();
	struct pt_regs *registers = (void *)arguments[0];

	if (!is_traced(task))
		return 0;
	u32 compat = in_compat_call(task), number = syscall_number(registers), tid = task->pid;
	u16 syscall = syscall_id(compat, number);
	s64 result = arguments[1];

	if (settings.by_syscall && roles_of(compat, syscall) & ROLES_UNWANTED)
		return 0;
	if (unlikely(*paths_owed(tid) == tid)) {
		struct call call = { 0 };

		/* After a successful exec the paths are gone. */
		if (result || !is_exec(compat, number))
			read_arguments(registers, compat, call.arguments + 1);
		return return_with_paths(&call, syscall, roles_of(compat, syscall), result);
	}
	EMIT(SYSCALL_RETURN, syscall_return, in_task(task), event->name = syscall,
	     event->ret = result);
	return 0;
}
