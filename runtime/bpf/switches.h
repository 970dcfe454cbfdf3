/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a context switch, with all that is learnt at one. */
#ifndef LKET_BPF_SWITCHES_H
#define LKET_BPF_SWITCHES_H

#include "bpf/access.h"
#include "bpf/interrupts.h"
#include "bpf/kernel_types.h"
#include "bpf/quotas.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/futexes.h"
#include "kernel/interrupts.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

struct context_switch {
	struct task_struct *previous, *next;
	u32 previous_tid, next_tid;
	u32 traits, state; /* of the previous thread */
};

/* With --light, the call in which a thread leaves its CPU. */
struct blocked_call {
	u64 file;
	u32 fd;
	u16 syscall;
	u8 present, goes_on, asked;
};

#define SHORT_BLOCKED offsetof(struct lket_syscall_blocked, file2)

LKET_INLINE void fill_blocked(struct lket_syscall_blocked *event, const struct blocked_call *call)
{
	LKET_UNPACKED(event->name) = call->syscall;
	event->present = call->present;
	event->goes_on = call->goes_on;
	event->asked = call->asked;
	LKET_UNPACKED(event->fd) = call->fd;
	LKET_UNPACKED(event->file) = call->file;
}

/* Returns whether to record a switch from or to the tracer, which is named only then. */
__noinline int shows_tracer(u32 from_idle_or_tracer, u32 to_tracer, u32 to_idle, u64 tracer)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (!meter ||
	    lket_omits_switch(&meter->shows_tracer, from_idle_or_tracer, to_tracer, to_idle))
		return false;
	u32 tid = LKET_PEEK((struct task_struct *)tracer, pid);

	if (*named_slot(tid) != tid)
		announce_task(tracer, 0);
	name_membership(tracer);
	return true;
}

/*
 * Reads the `arguments` of sched_switch, and writes the notes that go before its event. Returns
 * false if there is to be no event.
 */
LKET_INLINE bool read_switch(struct context_switch *it, u64 *arguments)
{
	struct task_struct *previous = it->previous = (void *)arguments[1];
	struct task_struct *next = it->next = (void *)arguments[2];

	it->traits = traits_of(previous, it->previous_tid = previous->pid);
	u32 next_traits = traits_of(next, it->next_tid = next->pid);

	if (unlikely((it->traits | next_traits) & IS_TRACER) &&
	    !shows_tracer((is_set(it->previous_tid) ^ 1) | (it->traits & IS_TRACER),
			  next_traits & IS_TRACER, is_set(it->next_tid) ^ 1,
			  next_traits & IS_TRACER ? lket_address_of(next)
						  : lket_address_of(previous)))
		return false;
	/* A pending signal keeps a task runnable after the scheduler has read its state. */
	if ((bool)arguments[0] || !previous->__state)
		it->state = LKET_TASK_STATE_RUNNABLE;
	else if (is_plain_sleep(arguments[3]))
		it->state = lket_state_with_freezer(previous, LKET_TASK_STATE_SLEEPING);
	else
		it->state = task_state_of(false, arguments[3]);
	if (unlikely(it->state == LKET_TASK_STATE_STOPPED))
		note_stop(lket_address_of(previous));
	if (settings.sees_quotas)
		check_quota(previous);
	return true;
}

/* Returns whether the previous thread, which is still the current one, sleeps on a futex. */
LKET_INLINE bool read_futex(const struct context_switch *it, struct lket_futex_call *call)
{
	if (it->state != LKET_TASK_STATE_SLEEPING || !(it->traits & HAS_CALLS) ||
	    !lket_read_futex_call(it->previous, (void *)bpf_task_pt_regs(it->previous), call))
		return false;
	if (lket_may_be_mutex(call->operation, call->value))
		bpf_probe_read_user(call->mutex, sizeof(call->mutex), (void *)call->address);
	return true;
}

/* `call` and `futex` may be NULL. Their records go before the switch's, in one reservation. */
LKET_INLINE int emit_switch(const struct context_switch *it, const struct blocked_call *call,
			    const struct lket_futex_call *futex)
{
	u32 tid = it->previous_tid, futex_at = call ? SHORT_BLOCKED : 0;
	u32 switch_at = futex_at + (futex ? sizeof(struct lket_futex) : 0);
	u32 size = switch_at + sizeof(struct lket_tskdispatch_ctxswitch);
	struct slot slot;

	if (!begin_record(&slot))
		return 0;
	void *first = reserve_begun(&slot, size, call ? 2 : 1);

	if (first) {
		if (call) {
			stamp(&slot, first, LKET_ID_SYSCALL_BLOCKED, SHORT_BLOCKED, tid);
			fill_blocked(first, call);
		}
		if (futex) {
			struct lket_futex *note = record_at(&slot, futex_at);

			stamp(&slot, &note->header, LKET_ID_FUTEX, sizeof(*note), LKET_NO_TID);
			fill_futex(note, tid, it->previous->tgid,
				   lket_local_tid(it->previous->thread_pid, tid), futex);
		}
		struct lket_tskdispatch_ctxswitch *event =
			switch_at ? record_at(&slot, switch_at) : first;

		stamp(&slot, &event->header, LKET_ID_TSKDISPATCH_CTXSWITCH, sizeof(*event), tid);
		lket_read_switch(event, it->state, it->previous, tid, it->next, it->next_tid);
		commit_as(&slot, size, AT_SWITCH);
	}
	/* The idle tasks of all CPUs have one slot. */
	if (tid)
		SLEEP_STAMP(tid) = lket_sleep_stamp(tid, slot.time);
	if (settings.trigger_ns &&
	    unlikely(it->state == LKET_TASK_STATE_UNINTERRUPTIBLE || BLOCKED(it->next_tid)))
		watch_switch(tid, it->state == LKET_TASK_STATE_UNINTERRUPTIBLE, it->next_tid);
	return 0;
}

#endif
