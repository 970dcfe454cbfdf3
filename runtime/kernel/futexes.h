/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the futex that a thread sleeps on.
 *
 * The kernel does not know who holds a futex. But if the word is the start of a glibc mutex, the
 * holder's tid is in the memory next to it. The recorder copies that memory into `mutex`.
 */
#ifndef LKET_KERNEL_FUTEXES_H
#define LKET_KERNEL_FUTEXES_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/syscalls.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* A thread's call of futex(). */
struct lket_futex_call {
	__u64 address, stack_pointer;
	__u32 operation, value;
	__u32 has_timeout;
	__u32 mutex[5]; /* what is at the address, or zeros */
};

#define LKET_FUTEX_COMMAND(operation) ((operation)&127)

LKET_INLINE int lket_futex_inherits_priority(__u32 operation)
{
	return LKET_FUTEX_COMMAND(operation) == 6 || LKET_FUTEX_COMMAND(operation) == 13;
}

/* A mutex that has waiters holds 2, or else its holder's tid and the top bit. */
LKET_INLINE int lket_may_be_mutex(__u32 operation, __u32 value)
{
	return lket_futex_inherits_priority(operation) || value == 2 || value >> 31;
}

/* After the word, a mutex of glibc has a depth, its holder, a count of users and its kind. */
LKET_INLINE __u32 lket_mutex_holder(const struct lket_futex_call *call)
{
	const __u32 *words = call->mutex;
	__u32 tid = words[0] & 0x3FFFFFFF;

	if (lket_futex_inherits_priority(call->operation))
		return tid;
	if (words[2] >= LKET_MAX_TIDS || !words[3] || words[3] >= LKET_MAX_TIDS || words[4] >= 1024)
		return 0;
	return words[0] == 2 || (words[0] >> 31 && tid == words[2]) ? words[2] : 0;
}

LKET_INLINE __u64 lket_futex_key(const struct lket_futex_call *call, __u32 pid)
{
	return lket_mix(pid, call->address) + pid;
}

/* A futex word just above the stack pointer is a local variable, and so hardly a shared mutex. */
LKET_INLINE void lket_fill_futex(struct lket_futex *record, __u32 tid, __u32 local_tid,
				 const struct lket_futex_call *call, __u64 id)
{
	LKET_UNPACKED(record->tid) = tid;
	LKET_UNPACKED(record->operation) = call->operation;
	LKET_UNPACKED(record->value) = call->value;
	record->on_stack = call->address - call->stack_pointer < 1024;
	LKET_UNPACKED(record->lock_id) = id;
	LKET_UNPACKED(record->local_tid) = local_tid;
	LKET_UNPACKED(record->holder_tid) = lket_mutex_holder(call);
	record->has_timeout = call->has_timeout;
}

/* Returns false unless the typed task is in futex(). */
LKET_INLINE bool lket_read_futex_call(struct task_struct *task, struct pt_regs *registers,
				      struct lket_futex_call *call)
{
	__u64 given[6];

	if (!lket_is_in_native_call(task, registers, LKET_NATIVE_CALL(FUTEX)))
		return false;
	lket_read_arguments(registers, false, given);
	*call = (struct lket_futex_call){ given[0], registers->sp, given[1], given[2], !!given[3] };
	return true;
}

/* A mutex holds the tid that its holder has in their pid namespace. `ids` is typed, and not NULL.
 */
LKET_INLINE __u32 lket_local_tid(struct pid *ids, __u32 tid)
{
	__u32 level = ids->level;

	return level ? lket_tid_at_level((void *)lket_address_of(ids), level) : tid;
}

#endif
