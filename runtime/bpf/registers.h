/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a task's call and its frame from its registers, on each architecture. */
#ifndef LKET_BPF_REGISTERS_H
#define LKET_BPF_REGISTERS_H

#include "bpf/kernel.h"

#ifdef __TARGET_ARCH_x86
#define X32_SYSCALL_BIT 0x40000000

/* The ABI belongs to the call: a 64-bit program can use `int 0x80`. */
INLINE u32 in_compat_call(struct task_struct *task)
{
	return task->thread_info.status >> 1 & 1; /* TS_COMPAT */
}

INLINE u16 syscall_id(u32 compat, u32 number)
{
	u16 abi = LKET_ABI_X86_64 + compat;

	if (unlikely(number >= LKET_NO_SYSCALL)) {
		if (!compat && (number ^ X32_SYSCALL_BIT) < LKET_NO_SYSCALL)
			return LKET_SYSCALL(LKET_ABI_X32, number & LKET_NO_SYSCALL);
		return LKET_SYSCALL(abi, LKET_NO_SYSCALL);
	}
	return LKET_SYSCALL(abi, number);
}

INLINE bool is_exec(u32 compat, u32 number)
{
	return compat ? LKET_I386_IS_EXEC(number) : LKET_X86_64_IS_EXEC(number);
}

INLINE bool is_open(u32 compat, u32 number)
{
	return compat ? LKET_I386_IS_OPEN(number) : LKET_X86_64_IS_OPEN(number);
}

INLINE u64 syscall_number(struct pt_regs *registers)
{
	return registers->orig_ax;
}

/* For a task that is off its CPU. The result replaces -ENOSYS before the way back can sleep. */
INLINE bool is_in_call(struct pt_regs *registers)
{
	return (s64)registers->orig_ax >= 0 && (s64)registers->ax == -38;
}

/*
 * A switch sets TIF_NEED_FPU_LOAD, and the return to user mode clears it. It has been bit 14 and
 * bit 19, and a kernel with the one does not use the other. The kernel's own use of the FPU sets it
 * too, so where a switch also sets TIF_NOTIFY_RESUME for rseq (bit 1, later 0), both must be there.
 */
INLINE bool may_have_stayed_in_kernel(struct task_struct *task)
{
	u64 flags = task->thread_info.flags;

	if (bpf_core_field_exists(task->rseq_event_mask) && !(flags & 3) && task->rseq)
		return false;
	return flags & (1 << 14 | 1 << 19);
}

#define learn_flags(next) ((void)0)

INLINE bool is_poll(u32 number)
{
	return number == LKET_X86_64_POLL || number == LKET_X86_64_PPOLL;
}

#define PROGRAM_COUNTER(registers) (registers)->ip
#define NATIVE_CALL(name) LKET_X86_64_##name
#define NATIVE_ARGUMENT(registers, n)                                                              \
	((n) == 1   ? (registers)->di                                                              \
	 : (n) == 2 ? (registers)->si                                                              \
	 : (n) == 3 ? (registers)->dx                                                              \
		    : (registers)->r10)

/* Where a task is, where its caller is if it has made no frame yet, and its frame pointer. */
INLINE void read_frame(struct pt_regs *registers, u64 *to)
{
	to[0] = BPF_CORE_READ(registers, ip);
	bpf_probe_read_user(&to[1], sizeof(*to), (void *)BPF_CORE_READ(registers, sp));
	to[2] = BPF_CORE_READ(registers, bp);
}

/* The barriers keep each read a plain one, at a fixed offset. */
INLINE void read_arguments(struct pt_regs *registers, u32 compat, u64 *to)
{
	if (compat) {
		to[0] = (u32)registers->bx, to[1] = (u32)registers->cx, to[2] = (u32)registers->dx;
		to[3] = (u32)registers->si, to[4] = (u32)registers->di, to[5] = (u32)registers->bp;
		asm volatile("" : : "r"(compat) : "memory");
	} else {
		to[0] = registers->di, to[1] = registers->si, to[2] = registers->dx;
		to[3] = registers->r10, to[4] = registers->r8, to[5] = registers->r9;
		asm volatile("" ::: "memory");
	}
}
#else
INLINE u32 in_compat_call(struct task_struct *task)
{
	return task->thread_info.flags >> 22 & 1; /* TIF_32BIT */
}

INLINE u16 syscall_id(u32 compat, u32 number)
{
	return LKET_SYSCALL(LKET_ABI_ARM64 + compat,
			    number < LKET_NO_SYSCALL ? number : LKET_NO_SYSCALL);
}

INLINE bool is_exec(u32 compat, u32 number)
{
	return LKET_ARM64_IS_EXEC(number);
}

INLINE bool is_open(u32 compat, u32 number)
{
	return !compat && LKET_ARM64_IS_OPEN(number);
}

INLINE u64 syscall_number(struct pt_regs *registers)
{
	return registers->syscallno;
}

INLINE bool is_in_call(struct pt_regs *registers)
{
	return registers->syscallno >= 0;
}

/*
 * Here it is TIF_NOTIFY_RESUME, which a switch sets only for a thread that has registered rseq.
 * Work that is left for the way back to user mode sets it too.
 *
 * It has been bit 2 and bit 3, and BTF does not have it. But such a thread has the flag whenever it
 * gets a CPU back, while the flag that has taken bit 2 is cleared at every switch.
 */
INLINE bool may_have_stayed_in_kernel(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->rseq_event_mask))
		return settings.sees_returns;
	return task->thread_info.flags & tables.resume_flag && task->rseq && !task->task_works;
}

INLINE void learn_flags(struct task_struct *next)
{
	if (bpf_core_field_exists(next->rseq_event_mask) && !tables.resume_flag && next->rseq &&
	    next->nvcsw)
		tables.resume_flag =
			next->thread_info.flags & 1 << 2 ?: next->thread_info.flags & 1 << 3;
}

INLINE bool is_poll(u32 number)
{
	return number == LKET_ARM64_PPOLL;
}

#define PROGRAM_COUNTER(registers) (registers)->pc
#define NATIVE_CALL(name) LKET_ARM64_##name
#define NATIVE_ARGUMENT(registers, n) ((n) == 1 ? (registers)->orig_x0 : (registers)->regs[(n)-1])

INLINE void read_arguments(struct pt_regs *registers, u32 compat, u64 *to)
{
	to[0] = registers->orig_x0, to[1] = registers->regs[1], to[2] = registers->regs[2];
	to[3] = registers->regs[3], to[4] = registers->regs[4], to[5] = registers->regs[5];
}

INLINE void read_frame(struct pt_regs *registers, u64 *to)
{
	to[0] = BPF_CORE_READ(registers, pc);
	to[1] = BPF_CORE_READ(registers, regs[30]);
	to[2] = BPF_CORE_READ(registers, regs[29]);
}
#endif

#endif
