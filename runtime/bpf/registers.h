/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What only the BPF programs read from the registers and flags of each architecture. */
#ifndef LKET_BPF_REGISTERS_H
#define LKET_BPF_REGISTERS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "format/generated/syscall_table.h"
#include "kernel/syscalls.h"
#include "kernel/values.h"

#ifdef __TARGET_ARCH_x86
LKET_INLINE bool is_open(u32 compat, u32 number)
{
	return compat ? LKET_I386_IS_OPEN(number) : LKET_X86_64_IS_OPEN(number);
}

/*
 * A switch sets TIF_NEED_FPU_LOAD, and the return to user mode clears it. It has been bit 14 and
 * bit 19, and a kernel with the one does not use the other. The kernel's own use of the FPU sets it
 * too, so where a switch also sets TIF_NOTIFY_RESUME for rseq (bit 1, later 0), both must be there.
 */
LKET_INLINE bool may_have_stayed_in_kernel(struct task_struct *task)
{
	u64 flags = task->thread_info.flags;

	if (bpf_core_field_exists(task->rseq_event_mask) && !(flags & 3) && task->rseq)
		return false;
	return flags & (1 << 14 | 1 << 19);
}

#define learn_flags(next) ((void)0)

#define SMALLEST_KERNEL_STACK 16384

/*
 * Whether the program runs as a part of the current task's call. Interrupts and softirqs have a
 * stack of their own, unless they came in user mode or the kernel is PREEMPT_RT.
 */
LKET_INLINE bool is_on_stack_of_call(struct task_struct *task)
{
	u32 here;

	return lket_address_of(&here) - (u64)task->stack < SMALLEST_KERNEL_STACK &&
	       lket_is_in_call((void *)bpf_task_pt_regs(task));
}

LKET_INLINE bool is_poll(u32 number)
{
	return number == LKET_X86_64_POLL || number == LKET_X86_64_PPOLL;
}

#define PROGRAM_COUNTER(registers) (registers)->ip
#define THREAD_POINTER thread.fsbase

/* In a signal's frame, in words from the address of the alternate stack. */
#define INTERRUPTED_SP 18

#define NATIVE_ARGUMENT(registers, n)                                                              \
	((n) == 1   ? (registers)->di                                                              \
	 : (n) == 2 ? (registers)->si                                                              \
	 : (n) == 3 ? (registers)->dx                                                              \
		    : (registers)->r10)

/* Where a task is, where its caller is if it has made no frame yet, and its frame pointer. */
LKET_INLINE void read_frame(struct pt_regs *registers, u64 *to)
{
	to[0] = BPF_CORE_READ(registers, ip);
	bpf_probe_read_user(&to[1], sizeof(*to), (void *)BPF_CORE_READ(registers, sp));
	to[2] = BPF_CORE_READ(registers, bp);
}

#else
LKET_INLINE bool is_open(u32 compat, u32 number)
{
	return !compat && LKET_ARM64_IS_OPEN(number);
}

/*
 * On arm64 the flag that a return clears is TIF_NOTIFY_RESUME. A switch sets it only for a thread
 * that has registered rseq, and so does work that is queued for the way back to user mode.
 *
 * It has been bit 2 and bit 3, and BTF does not say which. learn_flags() finds out from a thread
 * that gets its CPU back: that always has the flag, while the other flag that has had bit 2 is
 * cleared at every switch.
 */
LKET_INLINE bool may_have_stayed_in_kernel(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->rseq_event_mask))
		return settings.sees_returns;
	return task->thread_info.flags & tables.resume_flag && task->rseq && !task->task_works;
}

/* The preempt count is a member of the task here, so nothing is cheaper. */
#define is_on_stack_of_call(task) false

LKET_INLINE void learn_flags(struct task_struct *next)
{
	if (bpf_core_field_exists(next->rseq_event_mask) && !tables.resume_flag && next->rseq &&
	    next->nvcsw)
		tables.resume_flag =
			next->thread_info.flags & 1 << 2 ?: next->thread_info.flags & 1 << 3;
}

LKET_INLINE bool is_poll(u32 number)
{
	return number == LKET_ARM64_PPOLL;
}

#define PROGRAM_COUNTER(registers) (registers)->pc
#define THREAD_POINTER thread.uw.tp_value
#define INTERRUPTED_SP 52
#define NATIVE_ARGUMENT(registers, n) ((n) == 1 ? (registers)->orig_x0 : (registers)->regs[(n)-1])

LKET_INLINE void read_frame(struct pt_regs *registers, u64 *to)
{
	to[0] = BPF_CORE_READ(registers, pc);
	to[1] = BPF_CORE_READ(registers, regs[30]);
	to[2] = BPF_CORE_READ(registers, regs[29]);
}
#endif

#endif
