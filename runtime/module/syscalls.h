/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a system call with the arguments that have a role. */
#ifndef LKET_MODULE_SYSCALLS_H
#define LKET_MODULE_SYSCALLS_H

#include "module/runtime.h"

#define LKET_PATH_ROLES (7 << LKET_ROLE_PATH | 7 << LKET_ROLE_PATH2)

/* Threads in a call whose path was not paged in at entry. */
static DECLARE_BITMAP(lket_paths_owed, LKET_MAX_TIDS);

struct lket_call {
	u32 roles;
	bool compat;
	unsigned long arguments[7]; /* from 1; an absent role reads 0 */
};

static inline void lket_read_call(struct lket_call *call, struct pt_regs *registers, u32 roles)
{
	call->roles = roles;
	call->compat = lket_in_compat_call();
	call->arguments[0] = 0;
	syscall_get_arguments(current, registers, call->arguments + 1);
}

#define lket_has(call, role) LKET_HAS_ROLE((call)->roles, role)
#define lket_argument(call, role)                                                                  \
	((call)->arguments[LKET_ROLE_POSITION((call)->roles, LKET_ROLE_##role)] &                  \
	 ((call)->compat ? U32_MAX : U64_MAX))

static s64 lket_offset_argument(const struct lket_call *call)
{
	if (lket_has(call, HIGH))
		return lket_argument(call, HIGH) << 32 | lket_argument(call, OFFSET);
	return call->compat ? (s32)lket_argument(call, OFFSET) : lket_argument(call, OFFSET);
}

/* Returns false if a path that was given could not be read. */
static bool lket_put_paths(struct lket_stream *stream, const struct lket_call *call)
{
	unsigned long first = lket_argument(call, PATH), second = lket_argument(call, PATH2);
	bool read = lket_put_user_path(stream, stream->open, first) || !first;

	if (!second && !lket_has(call, FD2))
		return read;
	return (lket_put_user_path(stream, stream->open, second) || !second) && read;
}

/* The word at that index in an array of the caller's. Negative if it cannot be read. */
static s64 lket_user_word(const struct lket_call *call, unsigned long array, unsigned long index)
{
	size_t size = call->compat ? 4 : 8;
	unsigned long address = array + index * size;
	s64 word = 0;

	return offset_in_page(address) + size <= PAGE_SIZE &&
			       lket_read_user_page(&word, address, size)
		       ? word
		       : -1;
}

/* The bytes in a call's vectors or its message. Negative if they cannot be read. */
static noinline s64 lket_size_of_vectors(const struct lket_call *call)
{
	s64 vectors = lket_argument(call, VECTORS), bytes = 0;
	s64 count = (u32)call->arguments[LKET_ROLE_POSITION(call->roles, LKET_ROLE_VECTORS) + 1];

	/* A message has its vectors and their number in its third and fourth words. */
	if (lket_has(call, MESSAGE)) {
		vectors = lket_user_word(call, lket_argument(call, MESSAGE), 2);
		count = lket_user_word(call, lket_argument(call, MESSAGE), 3);
	}
	if (vectors < 0 || count < 0 || count > LKET_MAX_VECTORS)
		return -1;
	for (s64 i = 0; i < count && bytes >= 0; i++) {
		s64 length = lket_user_word(call, vectors, 2 * i + 1);

		bytes = length < 0 ? -1 : bytes + length;
	}
	return bytes;
}

static noinline void lket_enter_with_arguments(u16 syscall, struct pt_regs *registers, u32 roles)
{
	struct lket_stream *stream = lket_enter();
	struct lket_syscall_entry *event;
	struct lket_call call;
	u64 file_id = 0, second_id = 0;

	lket_read_call(&call, registers, roles);
	if (lket_has(&call, FD))
		file_id = lket_name_descriptor(stream, lket_argument(&call, FD));
	if (unlikely(lket_has(&call, FD2)))
		second_id = lket_name_descriptor(stream, lket_argument(&call, FD2));
	event = lket_open(stream, LKET_ID_SYSCALL_ENTRY, sizeof(*event));
	event->name = syscall;
	event->present = lket_has(&call, FD) * LKET_SYSCALL_ENTRY_HAS_FD |
			 !!file_id * LKET_SYSCALL_ENTRY_HAS_FILE |
			 lket_has(&call, SIZE) * LKET_SYSCALL_ENTRY_HAS_SIZE |
			 lket_has(&call, OFFSET) * LKET_SYSCALL_ENTRY_HAS_OFFSET |
			 lket_has(&call, FLAGS) * LKET_SYSCALL_ENTRY_HAS_FLAGS;
	event->fd = lket_argument(&call, FD);
	event->file = file_id;
	event->size = lket_argument(&call, SIZE);
	event->offset = lket_offset_argument(&call);
	event->flags = lket_argument(&call, FLAGS);
	if (unlikely(lket_has(&call, VECTORS) || lket_has(&call, MESSAGE))) {
		event->size = lket_size_of_vectors(&call);
		event->present |= ((s64)event->size >= 0) * LKET_SYSCALL_ENTRY_HAS_SIZE;
	}
	if (roles & LKET_PATH_ROLES || lket_has(&call, FD2))
		assign_bit(current->pid, lket_paths_owed, !lket_put_paths(stream, &call));
	if (unlikely(lket_has(&call, FD2))) {
		struct lket_entry_tail *tail = lket_grow(stream, stream->open, sizeof(*tail));

		*tail = (struct lket_entry_tail){ lket_argument(&call, FD2), second_id };
		event->present |=
			LKET_SYSCALL_ENTRY_HAS_FD2 | !!second_id * LKET_SYSCALL_ENTRY_HAS_FILE2;
	}
}

/* By now the kernel has paged the paths in. After a successful exec they are gone. */
static noinline void lket_put_owed_paths(struct lket_stream *stream, struct pt_regs *registers,
					 u16 syscall, long result)
{
	struct lket_call call;

	clear_bit(current->pid, lket_paths_owed);
	if (!(lket_roles(lket_in_compat_call(), syscall) & LKET_PATH_ROLES) ||
	    (!result && lket_is_exec(LKET_SYSCALL_NUMBER(syscall))))
		return;
	lket_read_call(&call, registers, lket_roles(lket_in_compat_call(), syscall));
	lket_put_paths(stream, &call);
}

static __always_inline bool lket_open_entry(struct pt_regs *registers, long number)
{
	struct lket_syscall_entry *event;

	if (!lket_is_traced(current)) {
		if (!lket_scope_awaits_exec() || !lket_is_exec(number))
			return false;
		lket_scope_on_exec();
	}
	u16 syscall = lket_syscall_id(lket_in_compat_call(), number);
	u32 roles = lket_roles(lket_in_compat_call(), syscall);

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
	event->name = lket_syscall_id(lket_in_compat_call(), syscall_get_nr(current, registers));
	event->ret = result;
	if (unlikely(test_bit(current->pid, lket_paths_owed)))
		lket_put_owed_paths(stream, registers, event->name, result);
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
	bool compat = lket_in_compat_call();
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
