/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a system call with the arguments that have a role. */
#ifndef LKET_MODULE_SYSCALLS_H
#define LKET_MODULE_SYSCALLS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "format/generated/script_tables.h"
#include "format/generated/syscall_table.h"
#include "kernel/syscalls.h"
#include "kernel/values.h"
#include "module/descriptions.h"
#include "module/filters.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/records.h"
#include "module/scope.h"
#include "module/stream.h"
#include "module/syscall_tables.h"

/* Threads in a call whose path was not paged in at entry. */
static DECLARE_BITMAP(lket_paths_unread, LKET_MAX_TIDS);

/* Returns false if a path that was given could not be read. */
static bool lket_put_paths(struct lket_stream *stream, const struct lket_call *call, u32 roles)
{
	u64 first = LKET_ARGUMENT(call, roles, PATH), second = LKET_ARGUMENT(call, roles, PATH2);
	bool read = lket_put_user_path(stream, stream->open, first) || !first;

	if (!second && !LKET_HAS_ROLE(roles, FD2))
		return read;
	return (lket_put_user_path(stream, stream->open, second) || !second) && read;
}

/* The parts of an entry that few calls have. They are kept out of the way of the common ones. */
static noinline void lket_put_rare_arguments(struct lket_stream *stream,
					     const struct lket_call *call, u32 roles,
					     u64 second_file)
{
	struct lket_syscall_entry *event = (void *)stream->open;

	if (roles & LKET_VECTOR_ROLES) {
		event->size = lket_size_of_vectors(call, roles, lket_in_compat_call(current));
		event->present |= ((s64)event->size >= 0) * LKET_SYSCALL_ENTRY_HAS_SIZE;
	}
	if (roles & LKET_PATH_ROLES || LKET_HAS_ROLE(roles, FD2))
		assign_bit(current->pid, lket_paths_unread, !lket_put_paths(stream, call, roles));
	if (LKET_HAS_ROLE(roles, FD2)) {
		struct lket_entry_tail *tail = lket_grow(stream, stream->open, sizeof(*tail));

		*tail = (struct lket_entry_tail){ LKET_ARGUMENT(call, roles, FD2), second_file };
		event->present |=
			LKET_SYSCALL_ENTRY_HAS_FD2 | !!second_file * LKET_SYSCALL_ENTRY_HAS_FILE2;
	}
}

static noinline void lket_enter_with_arguments(u16 syscall, struct pt_regs *registers, u32 roles)
{
	struct lket_stream *stream = lket_enter();
	u32 compat = lket_in_compat_call(current);
	u64 file = 0, second_file = 0;
	struct lket_call call;

	lket_read_call(&call, registers, compat);
	if (LKET_HAS_ROLE(roles, FD))
		file = lket_name_descriptor(stream, LKET_ARGUMENT(&call, roles, FD));
	if (unlikely(LKET_HAS_ROLE(roles, FD2)))
		second_file = lket_name_descriptor(stream, LKET_ARGUMENT(&call, roles, FD2));
	struct lket_syscall_entry *event = lket_open(stream, LKET_ID_SYSCALL_ENTRY, sizeof(*event));

	event->name = syscall;
	event->present = lket_entry_present(roles, file);
	event->fd = LKET_ARGUMENT(&call, roles, FD);
	event->file = file;
	event->size = LKET_ARGUMENT(&call, roles, SIZE);
	event->offset = lket_offset_argument(&call, roles, compat);
	event->flags = LKET_ARGUMENT(&call, roles, FLAGS);
	if (unlikely(roles & (LKET_VECTOR_ROLES | LKET_PATH_ROLES | 7 << LKET_ROLE_FD2)))
		lket_put_rare_arguments(stream, &call, roles, second_file);
}

/* By the call's return, the kernel has paged its paths in. After a successful exec they are gone.
 */
static noinline void lket_put_unread_paths(struct lket_stream *stream, struct pt_regs *registers,
					   u16 syscall, long result)
{
	u32 compat = lket_in_compat_call(current), roles = lket_roles(compat, syscall);
	struct lket_call call;

	clear_bit(current->pid, lket_paths_unread);
	if (!(roles & LKET_PATH_ROLES) ||
	    (!result && lket_is_exec(compat, LKET_SYSCALL_NUMBER(syscall))))
		return;
	lket_read_call(&call, registers, compat);
	lket_put_paths(stream, &call, roles);
}

static __always_inline bool lket_open_entry(struct pt_regs *registers, u64 number)
{
	struct lket_syscall_entry *event;

	if (!lket_is_traced(current)) {
		if (!lket_scope_awaits_exec() ||
		    !lket_is_exec(lket_in_compat_call(current), number))
			return false;
		lket_scope_on_exec();
	}
	u16 syscall;
	u32 roles;

	if (lket_is_usual_call(current, &number)) {
		syscall = lket_syscall_id(false, number);
		roles = lket_native_roles[number];
	} else {
		syscall = lket_syscall_id(lket_in_compat_call(current), number);
		roles = lket_roles(lket_in_compat_call(current), syscall);
	}
	if (roles) {
		lket_enter_with_arguments(syscall, registers, roles);
	} else {
		event = LKET_OPEN_SIZED(lket_enter(), SYSCALL_ENTRY,
					offsetof(struct lket_syscall_entry, present));
		event->name = syscall;
	}
	return true;
}

static __always_inline bool lket_open_return(struct pt_regs *registers, long result)
{
	struct lket_syscall_return *event;

	if (!lket_is_traced(current))
		return false;
	struct lket_stream *stream = lket_enter();

	LKET_OPEN(stream, SYSCALL_RETURN, event);
	u64 number = lket_syscall_number(registers);

	event->name = lket_is_usual_call(current, &number)
			      ? lket_syscall_id(false, number)
			      : lket_syscall_id(lket_in_compat_call(current), number);
	event->ret = result;
	if (unlikely(test_bit(current->pid, lket_paths_unread)))
		lket_put_unread_paths(stream, registers, event->name, result);
	return true;
}

#ifdef CONFIG_X86_64
static const u32 lket_native_leaves[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_LEAVES };
static const u32 lket_compat_leaves[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_LEAVES };
#else
static const u32 lket_native_leaves[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_LEAVES };
static const u32 lket_compat_leaves[LKET_SYSCALL_TABLE_SIZE];
#endif

/* For the original's aliases. `leaves` has a bit for each set of calls that one of them names. */
static bool lket_is_chosen_call(u32 leaves, long number, u16 event)
{
	bool compat = lket_in_compat_call(current);
	u32 index = LKET_SYSCALL_NUMBER(lket_syscall_id(compat, number));

	LKET_USES(LKET_FEATURE_FILTERS);
	if (index < LKET_SYSCALL_TABLE_SIZE &&
	    (compat ? lket_compat_leaves : lket_native_leaves)[index] & leaves)
		return true;
	if (lket_is_traced(current))
		lket_omit(event);
	return false;
}

#endif
