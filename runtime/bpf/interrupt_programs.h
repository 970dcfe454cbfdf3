/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interrupt group. */
#include "bpf/interrupts.h"
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/interrupts.h"
#include "kernel/values.h"

__noinline int emit_interrupt(u32 kind, u32 number, u64 ns)
{
	struct task_struct *task = current_task();
	u32 context = kind == LKET_INTERRUPT_KIND_SOFT ? LKET_IN_SOFTIRQ : LKET_IN_HARDIRQ;

	if (!is_tracer(task))
		EMIT(INTERRUPT_TIME, interrupt_time, context << LKET_CONTEXT_SHIFT | in_task(task),
		     lket_fill_interrupt(event, kind, number, ns));
	return 0;
}

LKET_INLINE int enter_hardirq(void)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (meter && !meter->in_soft)
		meter->began = bpf_ktime_get_ns();
	return 0;
}

LKET_INLINE int leave_hardirq(u32 number)
{
	struct lket_interrupt_meter *meter = this_meter();
	struct task_struct *task = current_task();
	u64 stolen = 0;

	if (!meter || meter->in_soft)
		return 0;
	u64 ns = lket_meter_interrupt(meter, false, bpf_ktime_get_ns(), task->pid);

	if (bpf_core_field_exists(struct rq, prev_steal_time))
		stolen = lket_meter_steal(meter, task->se.cfs_rq->rq->prev_steal_time, task->pid);
	if (unlikely(stolen))
		return emit_interrupt(LKET_INTERRUPT_KIND_STEAL, LKET_NO_INTERRUPT_NUMBER, stolen);
	return unlikely(ns) ? emit_interrupt(LKET_INTERRUPT_KIND_HARD, number, ns) : 0;
}

PROGRAM("tp_btf/irq_handler_entry", interrupt_hard_entry)
{
	return enter_hardirq();
}

PROGRAM("tp_btf/irq_handler_exit", interrupt_hard_exit)
{
	return leave_hardirq(arguments[0]);
}

/* On other architectures the timer is an IRQ like any other. */
#ifdef __TARGET_ARCH_x86
PROGRAM("tp_btf/local_timer_entry", interrupt_timer_entry)
{
	return enter_hardirq();
}

PROGRAM("tp_btf/local_timer_exit", interrupt_timer_exit)
{
	return leave_hardirq(LKET_NO_INTERRUPT_NUMBER);
}
#endif

PROGRAM("tp_btf/softirq_entry", interrupt_soft_entry)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (meter)
		lket_meter_softirq(meter, arguments[0], bpf_ktime_get_ns());
	return 0;
}

PROGRAM("tp_btf/softirq_exit", interrupt_soft_exit)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (!meter)
		return 0;
	u64 ns = lket_meter_interrupt(meter, true, bpf_ktime_get_ns(), current_task()->pid);

	meter->sender = 0;
	READ_ONCE(meter->in_soft) = false;
	return unlikely(ns) ? emit_interrupt(LKET_INTERRUPT_KIND_SOFT, arguments[0], ns) : 0;
}

/* It records nothing itself. tskdispatch.wakeup looks at what it has noted. */
PROGRAM("tp_btf/softirq_raise", interrupt_delivery)
{
	if ((u32)arguments[0] != LKET_RECEIVE_SOFTIRQ)
		return 0;
	struct lket_interrupt_meter *meter = this_meter();
	struct task_struct *task = current_task();

	if (meter)
		lket_meter_raise(meter, context_of(task), task->flags & PF_KTHREAD ? 0 : task->pid);
	return 0;
}
