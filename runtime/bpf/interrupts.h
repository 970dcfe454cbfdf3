/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each CPU's interrupt meter, which also knows whose packets a softirq delivers. */
#ifndef LKET_BPF_INTERRUPTS_H
#define LKET_BPF_INTERRUPTS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "kernel/interrupts.h"
#include "kernel/values.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, u32);
	__type(value, struct lket_interrupt_meter);
	__uint(max_entries, 1);
} meters SEC(".maps");

LKET_INLINE struct lket_interrupt_meter *this_meter(void)
{
	return bpf_map_lookup_elem(&meters, &(u32){ 0 });
}

__noinline int emit_delivery(u32 target)
{
	u32 task = in_any_context();

	if (task >> LKET_CONTEXT_SHIFT == LKET_IN_SOFTIRQ)
		EMIT(INTERRUPT_DELIVERY, interrupt_delivery, task,
		     LKET_UNPACKED(event->target_tid) = target);
	return 0;
}

LKET_INLINE void check_delivery(struct task_struct *woken)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (meter && unlikely(meter->sender) && meter->sender == current_task()->pid)
		emit_delivery(name_with_tid(woken, woken->pid));
}

#endif
