/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is noted of a thread that is off its CPU: since when, in which call, on what futex. */
#ifndef LKET_BPF_SLEEPERS_H
#define LKET_BPF_SLEEPERS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/futexes.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* A function of its own, so that its branches do not multiply its caller's. */
__noinline u32 task_state_of(u32 is_preempted, u32 state)
{
	return lket_task_state_of(is_preempted, state);
}

/* The kernel's TASK_INTERRUPTIBLE, with or without TASK_FREEZABLE. Most sleeps are of this kind. */
LKET_INLINE bool is_plain_sleep(u32 state)
{
	return (state & ~0x2000) == 1;
}

LKET_INLINE u32 *call_mark(u32 tid)
{
	return &THREAD(tid).call;
}

/* The marks of threads whose slot another has taken, by tid. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u32);
	__type(value, u32);
	__uint(max_entries, 4096);
} displaced_marks SEC(".maps");

LKET_INLINE void set_call_mark(u32 tid, u32 mark)
{
	*call_mark(tid) = mark | CALL_MARK_OWNER(tid);
}

__noinline u32 swap_call_marks(u32 tid, u32 other_mark)
{
	u32 other = tid % TASK_SLOTS +
		    (other_mark & CALL_MARK_OWNERS) / CALL_MARK_OWNER(TASK_SLOTS) * TASK_SLOTS;
	u32 *displaced = bpf_map_lookup_elem(&displaced_marks, &tid);
	u32 own = displaced ? *displaced : 0;

	if (other_mark & CALL_MARK_IS_KNOWN)
		bpf_map_update_elem(&displaced_marks, &other, &other_mark, BPF_ANY);
	if (displaced)
		bpf_map_delete_elem(&displaced_marks, &tid);
	set_call_mark(tid, own);
	return own;
}

/* Puts the thread's own mark into its slot, and returns it without the owner. */
LKET_INLINE u32 claim_call_mark(u32 tid)
{
	u32 mark = *call_mark(tid);

	if (unlikely((mark & CALL_MARK_OWNERS) != CALL_MARK_OWNER(tid)))
		mark = swap_call_marks(tid, mark);
	return mark & ~CALL_MARK_OWNERS;
}

__noinline int note_stop(u64 address)
{
	struct task_struct *task = (void *)address;

	if (!(LKET_PEEK(task, flags) & PF_KTHREAD))
		NOTE(STOPPED, stopped, lket_read_stop(record, task, LKET_PEEK(task, __state)));
	return 0;
}

LKET_INLINE void fill_futex(struct lket_futex *note, u32 tid, u32 pid, u32 local_tid,
			    const struct lket_futex_call *call)
{
	lket_fill_futex(note, tid, local_tid, call, lket_id_of_address(lket_futex_key(call, pid)));
}

__noinline int emit_futex(struct lket_futex_call *call, u32 tid, u32 pid, u32 local_tid)
{
	if (call)
		NOTE(FUTEX, futex, fill_futex(record, tid, pid, local_tid, call));
	return 0;
}

LKET_INLINE void announce_futex(struct task_struct *task, struct lket_futex_call *call)
{
	u32 tid = task->pid;

	emit_futex(call, tid, task->tgid, lket_local_tid(task->thread_pid, tid));
}

#endif
