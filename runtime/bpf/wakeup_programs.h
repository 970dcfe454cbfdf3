/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wake-ups, with the stacks of long sleeps and the deliveries of packets. */
#include "bpf/access.h"
#include "bpf/channels.h"
#include "bpf/kernel_stacks.h"
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "bpf/traits.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/channels.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* With --light, stacks would be most of the cost of a server's short waits for its clients. */
#define LONG_PLAIN_SLEEP_NS 5000000

/* The size of a wake-up that has no stacks. */
#define SHORT_WAKEUP offsetof(struct lket_tskdispatch_wakeup, present)

/* Also notes what the task has waited on, if its sleep is sampled for that. */
LKET_INLINE bool needs_stacks(struct task_struct *task, u32 tid, u32 traits, u64 now)
{
	u64 slept_at = lket_slept_at(tid, SLEEP_STAMP(tid)), least = LKET_LONG_SLEEP_NS;

	if (!lket_has_slept_long(task, slept_at, now, least) &&
	    !((slept_at ^ now) >> LKET_CHANNEL_SAMPLE_BITS))
		return false;
	u32 state = task->__state;

	state = is_plain_sleep(state) ? LKET_TASK_STATE_SLEEPING : task_state_of(false, state);
	if (state != LKET_TASK_STATE_UNINTERRUPTIBLE) {
		if (!(traits & IS_IN_SCOPE))
			return false;
		if (settings.is_light && *call_mark(tid) & CALL_MARK_IS_PLAIN)
			least = LONG_PLAIN_SLEEP_NS;
	}
	/* It may have left its CPU since the time was read. */
	if (BPF_CORE_READ_BITFIELD(task, on_cpu) || slept_at > now)
		return false;
	if (state == LKET_TASK_STATE_SLEEPING && traits & HAS_CALLS &&
	    lket_is_sampled(&tables.channel_limits, slept_at, now))
		note_channel(task, now - slept_at >= LKET_LONG_WRITE_NS);
	return lket_has_slept_long(task, slept_at, now, least);
}

/* If the waker's own packet wakes the task, an event that says so goes first. */
LKET_INLINE int emit_wakeup(struct slot *slot, struct task_struct *task, u32 tid, u32 waker,
			    u64 slept_in, u64 woken_by)
{
	u32 own_size = slept_in | woken_by ? sizeof(struct lket_tskdispatch_wakeup) : SHORT_WAKEUP;
	u32 sender = slot->ring->meter.sender;
	bool is_delivery = settings.sees_deliveries && sender &&
			   waker == (LKET_IN_SOFTIRQ << LKET_CONTEXT_SHIFT | sender);
	struct lket_interrupt_delivery *delivery;
	u32 size = own_size + is_delivery * sizeof(*delivery);
	struct lket_tskdispatch_wakeup *event = reserve_begun(slot, size, 1 + is_delivery);

	if (!event)
		return 0;
	if (is_delivery) {
		delivery = (void *)event;
		stamp(slot, &delivery->header, LKET_ID_INTERRUPT_DELIVERY, sizeof(*delivery),
		      waker);
		LKET_UNPACKED(delivery->target_tid) = tid;
		event = record_at(slot, sizeof(*delivery));
	}
	stamp(slot, &event->header, LKET_ID_TSKDISPATCH_WAKEUP, own_size, waker);
	lket_read_wakeup(event, task, tid);
	if (slept_in | woken_by)
		lket_fill_wakeup_stacks(event, slept_in, woken_by);
	/* A task wakes itself with interrupts on, and before Linux 6.1 a program could then nest.
	 */
	commit_as(slot, size, (waker & LKET_TID_MASK) == tid ? ANY_WRITER : AT_WAKEUP);
	return 0;
}

PROGRAM("tp_btf/sched_waking", tskdispatch_wakeup)
{
	struct task_struct *task = (void *)arguments[0];
	u32 tid = task->pid, traits = traits_of(task, tid);
	struct slot slot;

	if (traits & IS_TRACER)
		return 0;
	struct task_struct *current = current_task();
	u32 waker = in_task(current) | usual_context_of(current) << LKET_CONTEXT_SHIFT;

	if (!begin_record(&slot))
		return 0;
	if (!unlikely(needs_stacks(task, tid, traits, slot.time)))
		return emit_wakeup(&slot, task, tid, waker, 0, 0);
	u64 slept_in = NAME_STACK(bpf_get_task_stack, task, OF_SLEEPER), woken_by = 0;

	if (!BPF_CORE_READ_BITFIELD(task, in_iowait))
		woken_by = NAME_STACK(bpf_get_stack, arguments, OF_WAKER);
	/* Another CPU may have named these stacks meanwhile, and the event has to be later. */
	return begin_record(&slot) ? emit_wakeup(&slot, task, tid, waker, slept_in, woken_by) : 0;
}

PROGRAM("tp_btf/sched_wakeup_new", tskdispatch_wakeup_new)
{
	struct task_struct *task = (void *)arguments[0];
	u32 tid = name_with_tid(task, task->pid);

	EMIT_RECORD(false, ANY_WRITER, TSKDISPATCH_WAKEUP, tskdispatch_wakeup, SHORT_WAKEUP,
		    in_any_context(), lket_read_wakeup(event, task, tid));
	return 0;
}
