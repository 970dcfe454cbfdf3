/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Defines a program. Its arguments are 64-bit words; one that is a pointer keeps its type when
 * cast.
 *
 * The kernel never runs a program twice at once on a CPU. Where programs can be preempted, one that
 * is stopped halfway is therefore skipped for every task that runs meanwhile. So the recorder can
 * load each again, as an understudy. That runs after the first, and does the work only if the
 * first has left no word that it did. An event is then lost only if every copy is stopped. Tasks
 * are stopped most often in the programs for syscalls, so those have two understudies.
 *
 * Other kernels get an object without all this, which is quicker to load.
 */
#ifndef LKET_BPF_PROGRAM_H
#define LKET_BPF_PROGRAM_H

#include "bpf/tasks.h"

#ifdef HAS_UNDERSTUDIES
/* Returns whether this copy is to do the work. `part` is the program's number. */
__noinline int plays(u32 part, u32 is_syscall)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, sleeps = task->nvcsw;
	struct played_parts *played = &TABLE(played_parts)[(u64)tid % PLAYER_SLOTS];
	u64 *word = &played->parts[part / 64 % PART_WORDS], bit = 1ull << part % 64;

	/* An interrupt could take the word that was left for the task. Idle tasks share a tid. */
	if (!tid || context_of(task) >= LKET_IN_HARDIRQ)
		return !settings.copy;
	/* An understudy may be skipped too. But no word is meant to outlast a sleep or a call. */
	if (played->tid == tid && (is_syscall || played->sleeps != sleeps)) {
		u64 own = played->sleeps == sleeps ? *word & bit : 0;

		*played = (struct played_parts){ .tid = tid, .sleeps = sleeps };
		*word = own;
	}
	/* With another thread's word in the slot it cannot be known, and a skip stays a loss. */
	if (settings.copy && played->tid && played->tid != tid)
		return false;
	/* The last copy takes the word away. */
	if (settings.copy == UNDERSTUDIES_OF(is_syscall))
		return !played->tid || !(__sync_fetch_and_and(word, ~bit) & bit);
	if (settings.copy && *word & bit)
		return false;
	/* If the slot was taken meanwhile, any program may have left word. */
	if (played->tid != tid) {
		u64 unknown = played->tid ? ~0ull : 0;

		*played = (struct played_parts){ { unknown, unknown }, tid, sleeps };
	}
	__sync_fetch_and_or(word, bit);
	return true;
}

#define PROGRAM(section, name)                                                                     \
	u64 name##_stood_in SEC(STOOD_IN_SECTION);                                                 \
	INLINE int name##_work(u64 *arguments);                                                    \
	SEC(section) int name(u64 *arguments)                                                      \
	{                                                                                          \
		enum {                                                                             \
			PART = __COUNTER__                                                         \
		};                                                                                 \
		_Static_assert(PART < 64 * PART_WORDS, "too many programs");                       \
		if (!plays(PART, IS_SYSCALL_SECTION(section)))                                     \
			return 0;                                                                  \
		if (settings.copy)                                                                 \
			__sync_fetch_and_add(&name##_stood_in, 1);                                 \
		return name##_work(arguments);                                                     \
	}                                                                                          \
	INLINE int name##_work(u64 *arguments)
#else
#define PROGRAM(section, name) SEC(section) int name(u64 *arguments)
#endif

/*
 * On arm64 only newer kernels have function probes, so a kprobe stands in. Its context begins with
 * the registers that hold the arguments, and the one body must take those for plain numbers.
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
	INLINE int name##_body(u64 *arguments, bool is_kprobe);                                    \
	PROGRAM("fentry/" function, name)                                                          \
	{                                                                                          \
		return name##_body(arguments, false);                                              \
	}                                                                                          \
	KPROBE_FOR(function, name)                                                                 \
	INLINE int name##_body(u64 *arguments, bool is_kprobe)

#endif
