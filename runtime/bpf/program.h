/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PROGRAM() defines a program. Its arguments are 64-bit words, and one that is a pointer keeps its
 * type when it is cast.
 *
 * The kernel never runs a program twice at once on one CPU. Under PREEMPT_RT a task can be
 * preempted inside a program, and the kernel then skips that program for every task that runs
 * meanwhile. To avoid losing those events, the recorder attaches a fallback copy of each program,
 * which runs just after the original. The original sets a bit for the thread to say that it has
 * handled the event. A copy that finds the bit does nothing, and the last copy clears it. So an
 * event is lost only if every copy is preempted at once. That happens most to the syscall programs,
 * which get two copies.
 *
 * Other kernels get an object that is compiled without HAS_FALLBACKS, and is quicker to load.
 */
#ifndef LKET_BPF_PROGRAM_H
#define LKET_BPF_PROGRAM_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "kernel/values.h"

LKET_INLINE struct handled_programs *handled_slot(u32 tid)
{
	return &TABLE(handled_programs)[(u64)tid % HANDLED_SLOTS];
}

#ifdef HAS_FALLBACKS

/* Returns whether this copy of the program with that number is to handle the event. */
__noinline int should_handle(u32 program, u32 is_syscall)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, sleeps = task->nvcsw;
	struct handled_programs *handled = handled_slot(tid);
	u64 *word = &handled->bits[program / 64 % HANDLED_WORDS], bit = 1ull << program % 64;

	/*
	 * An interrupt would share the bits of the task that it interrupts, and all idle tasks have
	 * tid 0. Both get no fallback.
	 */
	if (!tid || context_of(task) >= LKET_IN_HARDIRQ)
		return !settings.copy;
	/*
	 * If the last copy was skipped, its bit is still set, and would hide a later event. No hook
	 * spans a sleep or a syscall boundary, so the other programs' bits are cleared at those.
	 */
	if (handled->tid == tid && (is_syscall || handled->sleeps != sleeps)) {
		u64 own = handled->sleeps == sleeps ? *word & bit : 0;

		*handled = (struct handled_programs){ .tid = tid, .sleeps = sleeps };
		*word = own;
	}
	/* Another thread has the slot. A skipped event then stays lost, rather than risk a repeat.
	 */
	if (settings.copy && handled->tid && handled->tid != tid)
		return false;
	/* The last copy clears the bit. */
	if (settings.copy == FALLBACKS_OF(is_syscall))
		return !handled->tid || !(__sync_fetch_and_and(word, ~bit) & bit);
	if (settings.copy && *word & bit)
		return false;
	/* This thread's bits were lost if another took the slot, so count them all as set. */
	if (handled->tid != tid) {
		u64 unknown = handled->tid ? ~0ull : 0;

		*handled = (struct handled_programs){ { [0 ... HANDLED_WORDS - 1] = unknown },
						      tid,
						      sleeps };
	}
	__sync_fetch_and_or(word, bit);
	return true;
}

#define PROGRAM(section, name)                                                                     \
	u64 name##_fallback_runs SEC(FALLBACK_RUNS_SECTION);                                       \
	LKET_INLINE int name##_work(u64 *arguments);                                               \
	SEC(section) int name(u64 *arguments)                                                      \
	{                                                                                          \
		enum {                                                                             \
			NUMBER = __COUNTER__                                                       \
		};                                                                                 \
		_Static_assert(NUMBER < 64 * HANDLED_WORDS, "too many programs");                  \
		if (!should_handle(NUMBER, IS_SYSCALL_SECTION(section)))                           \
			return 0;                                                                  \
		if (settings.copy)                                                                 \
			__sync_fetch_and_add(&name##_fallback_runs, 1);                            \
		return name##_work(arguments);                                                     \
	}                                                                                          \
	LKET_INLINE int name##_work(u64 *arguments)
#else
#define PROGRAM(section, name) SEC(section) int name(u64 *arguments)
#endif

/*
 * On arm64 only newer kernels have function probes, so a kprobe is the alternative. Its context
 * begins with the registers that hold the arguments, and the one body must take those for plain
 * numbers.
 */
#ifdef __TARGET_ARCH_arm64
#define KPROBE_FOR(function, name)                                                                 \
	PROGRAM("kprobe/" function, name##_by_kprobe)                                              \
	{                                                                                          \
		return name##_body(arguments, true);                                               \
	}
#else
#define KPROBE_FOR(function, name)
#endif

#define FUNCTION_PROGRAM(function, name)                                                           \
	LKET_INLINE int name##_body(u64 *arguments, bool is_kprobe);                               \
	PROGRAM("fentry/" function, name)                                                          \
	{                                                                                          \
		return name##_body(arguments, false);                                              \
	}                                                                                          \
	KPROBE_FOR(function, name)                                                                 \
	LKET_INLINE int name##_body(u64 *arguments, bool is_kprobe)

#endif
