/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel never runs a program twice at once on a CPU. Where programs can be preempted, one that
 * is stopped halfway is therefore skipped for every task that runs meanwhile.
 *
 * So the busiest have an understudy: a copy that is attached after them, and does the work only if
 * the first has left no word that it did. An event is then lost only if both are stopped.
 */
#ifndef LKET_BPF_UNDERSTUDIES_H
#define LKET_BPF_UNDERSTUDIES_H

#include "bpf/tasks.h"

INLINE u32 *played_by(u32 tid)
{
	return &tables.parts_played[(u64)tid % TASK_SLOTS];
}

INLINE void mark_played(u32 part)
{
	u32 tid = settings.has_understudies ? current_task()->pid : 0;

	if (settings.has_understudies)
		*played_by(tid) = tid * PARTS + part;
}

/* With another thread's word in the slot it cannot be known, and the skip stays a loss. */
INLINE bool must_stand_in(u32 part)
{
	u32 tid = current_task()->pid, word = *played_by(tid);

	if (word && word / PARTS != tid)
		return false;
	*played_by(tid) = tid * PARTS + NO_PART;
	if (word % PARTS == part)
		return false;
	__sync_fetch_and_add(&tables.stood_in[part], 1);
	return true;
}

#define PROGRAM_WITH_UNDERSTUDY(section, name, part)                                               \
	INLINE int name##_body(u64 *arguments);                                                    \
	PROGRAM(section, name)                                                                     \
	{                                                                                          \
		mark_played(part);                                                                 \
		return name##_body(arguments);                                                     \
	}                                                                                          \
	PROGRAM(section, name##_understudy)                                                        \
	{                                                                                          \
		return must_stand_in(part) ? name##_body(arguments) : 0;                           \
	}                                                                                          \
	INLINE int name##_body(u64 *arguments)

#endif
