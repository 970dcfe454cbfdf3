/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a context switch, with all that is learnt at one. */
#ifndef LKET_BPF_SWITCHES_H
#define LKET_BPF_SWITCHES_H

#include "bpf/interrupts.h"
#include "bpf/quotas.h"

/* `arguments` are those of sched_switch. */
INLINE int emit_switch(u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	u32 previous_tid = previous->pid, next_tid = next->pid;

	bool next_is_tracer = is_tracer(next), previous_is_tracer = is_tracer(previous);
	struct lket_interrupt_meter *meter =
		next_is_tracer || previous_is_tracer ? this_meter() : NULL;

	if (meter && lket_omits_switch(&meter->shows_tracer, !previous_tid || previous_is_tracer,
				       next_is_tracer, !next_tid))
		return 0;
	/* A pending signal keeps a task runnable after the scheduler has read its state. */
	u8 state = task_state_of((bool)arguments[0], arguments[3] * is_set(previous->__state));

	name_with_cgroup(previous, previous_tid);
	name_with_cgroup(next, next_tid);
	if (state == LKET_TASK_STATE_SLEEPING && scope_of(previous_tid) == SCOPE_TRACED)
		note_futex(previous);
	if (settings.sees_quotas)
		check_quota(previous);
	EMIT_OFTEN(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, previous_tid,
		   WHOLE(event->prev_tid) = previous_tid, event->prev_state = state,
		   event->iowait = BPF_CORE_READ_BITFIELD(previous, in_iowait),
		   WHOLE(event->prev_prio) = previous->prio, WHOLE(event->next_tid) = next_tid,
		   WHOLE(event->next_prio) = next->prio,
		   SLEEP_STAMP(previous_tid) = lket_sleep_stamp(previous_tid, slot.time));
	WATCH(watch_switch(previous_tid, state == LKET_TASK_STATE_UNINTERRUPTIBLE, next_tid));
	return 0;
}

#endif
