/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a task's syscall from its saved registers.
 *
 * The catalogue gives each argument of a call a role, such as "descriptor" or "size". A call's
 * `roles` word holds the position of each role, so one piece of code records the arguments of every
 * call. The tasks and the registers that these functions take are typed pointers.
 */
#ifndef LKET_KERNEL_SYSCALLS_H
#define LKET_KERNEL_SYSCALLS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "format/generated/syscall_table.h"
#include "kernel/access.h"
#include "kernel/values.h"

#if defined(__TARGET_ARCH_x86) || defined(CONFIG_X86_64)

#define LKET_NATIVE_CALL(name) LKET_X86_64_##name
#define LKET_X32_SYSCALL_BIT 0x40000000

/* The ABI belongs to the call and not to the program, since a 64-bit one can use `int 0x80`. */
LKET_INLINE __u32 lket_in_compat_call(struct task_struct *task)
{
	return task->thread_info.status >> 1 & 1; /* TS_COMPAT */
}

LKET_INLINE __u16 lket_syscall_id(__u32 compat, __u32 number)
{
	__u16 abi = LKET_ABI_X86_64 + compat;

	if (unlikely(number >= LKET_NO_SYSCALL)) {
		if (!compat && (number ^ LKET_X32_SYSCALL_BIT) < LKET_NO_SYSCALL)
			return LKET_SYSCALL(LKET_ABI_X32, number & LKET_NO_SYSCALL);
		return LKET_SYSCALL(abi, LKET_NO_SYSCALL);
	}
	return LKET_SYSCALL(abi, number);
}

LKET_INLINE bool lket_is_exec(__u32 compat, __u32 number)
{
	return compat ? LKET_I386_IS_EXEC(number) : LKET_X86_64_IS_EXEC(number);
}

LKET_INLINE __u64 lket_syscall_number(struct pt_regs *registers)
{
	return registers->orig_ax;
}

/*
 * For a task that is off its CPU. The kernel keeps -ENOSYS in the result register until the call
 * returns, which tells a sleep in the call from one on the way back to user mode.
 */
LKET_INLINE bool lket_is_in_call(struct pt_regs *registers)
{
	return (__s64)registers->orig_ax >= 0 && (__s64)registers->ax == -38;
}

/* The barriers keep the compiler from merging the branches into reads at a variable offset. */
LKET_INLINE void lket_read_arguments(struct pt_regs *registers, __u32 compat, __u64 *to)
{
	if (compat) {
		to[0] = (__u32)registers->bx, to[1] = (__u32)registers->cx;
		to[2] = (__u32)registers->dx, to[3] = (__u32)registers->si;
		to[4] = (__u32)registers->di, to[5] = (__u32)registers->bp;
		asm volatile("" : : "r"(compat) : "memory");
	} else {
		to[0] = registers->di, to[1] = registers->si, to[2] = registers->dx;
		to[3] = registers->r10, to[4] = registers->r8, to[5] = registers->r9;
		asm volatile("" ::: "memory");
	}
}

#elif defined(__TARGET_ARCH_arm64) || defined(CONFIG_ARM64)

#define LKET_NATIVE_CALL(name) LKET_ARM64_##name

LKET_INLINE __u32 lket_in_compat_call(struct task_struct *task)
{
	return task->thread_info.flags >> 22 & 1; /* TIF_32BIT */
}

LKET_INLINE __u16 lket_syscall_id(__u32 compat, __u32 number)
{
	return LKET_SYSCALL(LKET_ABI_ARM64 + compat,
			    number < LKET_NO_SYSCALL ? number : LKET_NO_SYSCALL);
}

LKET_INLINE bool lket_is_exec(__u32 compat, __u32 number)
{
	return LKET_ARM64_IS_EXEC(number);
}

LKET_INLINE __u64 lket_syscall_number(struct pt_regs *registers)
{
	return registers->syscallno;
}

LKET_INLINE bool lket_is_in_call(struct pt_regs *registers)
{
	return registers->syscallno >= 0;
}

LKET_INLINE void lket_read_arguments(struct pt_regs *registers, __u32 compat, __u64 *to)
{
	to[0] = registers->orig_x0, to[1] = registers->regs[1], to[2] = registers->regs[2];
	to[3] = registers->regs[3], to[4] = registers->regs[4], to[5] = registers->regs[5];
}

#else
#error "LKET supports x86-64 and arm64 only"
#endif

/* The arguments are numbered from 1. A role that the call lacks has position 0, which holds 0. */
struct lket_call {
	__u64 arguments[8];
};

#define LKET_ARGUMENT(call, roles, role)                                                           \
	(call)->arguments[LKET_ROLE_POSITION((__u64)(roles), LKET_ROLE_##role)]

#define LKET_PATH_ROLES (7 << LKET_ROLE_PATH | 7 << LKET_ROLE_PATH2)
#define LKET_VECTOR_ROLES (7 << LKET_ROLE_VECTORS | 7 << LKET_ROLE_MESSAGE)

LKET_INLINE void lket_read_call(struct lket_call *call, struct pt_regs *registers, __u32 compat)
{
	call->arguments[0] = call->arguments[7] = 0;
	lket_read_arguments(registers, compat, call->arguments + 1);
}

/* Whether the task is in that call of the native ABI. */
LKET_INLINE bool lket_is_in_native_call(struct task_struct *task, struct pt_regs *registers,
					__u32 number)
{
	return lket_syscall_number(registers) == number && lket_is_in_call(registers) &&
	       !lket_in_compat_call(task);
}

/* Which fields of a syscall.entry have a value. Each branch here would double the verifier's work.
 */
LKET_INLINE __u8 lket_entry_present(__u32 roles, __u64 file)
{
	__u32 any = roles | roles >> 1 | roles >> 2;

	return (any >> LKET_ROLE_FD & 1) * LKET_SYSCALL_ENTRY_HAS_FD |
	       LKET_IS_FILE(file) * LKET_SYSCALL_ENTRY_HAS_FILE |
	       (any >> LKET_ROLE_SIZE & 1) * LKET_SYSCALL_ENTRY_HAS_SIZE |
	       (any >> LKET_ROLE_OFFSET & 1) * LKET_SYSCALL_ENTRY_HAS_OFFSET |
	       (any >> LKET_ROLE_FLAGS & 1) * LKET_SYSCALL_ENTRY_HAS_FLAGS;
}

/* A 32-bit call has either two registers for its offset, or one that is signed. */
LKET_INLINE __u64 lket_offset_argument(const struct lket_call *call, __u32 roles, __u32 compat)
{
	__u64 offset = LKET_ARGUMENT(call, roles, OFFSET);

	if (!compat)
		return offset;
	return LKET_HAS_ROLE(roles, HIGH) ? LKET_ARGUMENT(call, roles, HIGH) << 32 | offset
					  : (__s64)(int)offset;
}

#define LKET_MAX_VECTORS 1024

struct lket_vectors {
	__u64 address, word_size;
	__s64 bytes;
};

static long lket_add_vector(__u32 index, struct lket_vectors *vectors)
{
	/* With no branch: Linux 6.1 would take one for dead if its first visit did not go there. */
	__u64 size = ((vectors->word_size - 1) & 7) + 1, length = 0;

	if (!lket_read_user(&length, size, vectors->address + (2 * index + 1) * size))
		return vectors->bytes = -1, true;
	/* Once a length or the sum has been negative, the sum stays so. */
	vectors->bytes = (vectors->bytes + length) | ((vectors->bytes | length) & 1ull << 63);
	return false;
}

/* The bytes in the current task's vectors or its message. Negative if they cannot be read. */
LKET_INLINE __s64 lket_size_of_vectors(const struct lket_call *call, __u32 roles, __u32 compat)
{
	struct lket_vectors vectors = { LKET_ARGUMENT(call, roles, VECTORS), compat ? 4 : 8 };
	__u64 count =
		(__u32)call
			->arguments[(LKET_ROLE_POSITION((__u64)roles, LKET_ROLE_VECTORS) + 1) & 7];

	/* A message has its vectors and their number in its third and fourth words. */
	if (LKET_HAS_ROLE(roles, MESSAGE)) {
		__u64 size = vectors.word_size == 4 ? 4 : 8;
		__u64 message = LKET_ARGUMENT(call, roles, MESSAGE);

		vectors.address = count = 0;
		if (!lket_read_user(&vectors.address, size, message + 2 * size) ||
		    !lket_read_user(&count, size, message + 3 * size))
			return -1;
	}
	if (count > LKET_MAX_VECTORS)
		return -1;
	LKET_LOOP(count, lket_add_vector, &vectors);
	return vectors.bytes;
}

/* Nearly every call is native and in the table of roles, and the recorders have a fast path for it.
 */
LKET_INLINE bool lket_is_usual_call(struct task_struct *task, __u64 *number)
{
	asm volatile("" : "+r"(*number)); /* so that the verifier sees the bound on what is used */
	return !unlikely(lket_in_compat_call(task) || *number >= LKET_SYSCALL_TABLE_SIZE);
}

#endif
