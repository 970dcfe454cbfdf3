/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures the time that interrupts take from a task. */
#ifndef LKET_MODULE_INTERRUPTS_H
#define LKET_MODULE_INTERRUPTS_H

#include <linux/kernel_stat.h>

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/interrupts.h"
#include "module/access.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/scope.h"
#include "module/stream.h"

static DEFINE_PER_CPU(struct lket_interrupt_meter, lket_meter);

static void lket_report_interrupt(u8 kind, u32 number, u64 ns)
{
	if (unlikely(ns) && !lket_is_tracer(current))
		LKET_RECORD(LKET_ID_INTERRUPT_TIME,
			    lket_fill_interrupt(lket_open(lket_enter(), LKET_ID_INTERRUPT_TIME,
							  sizeof(struct lket_interrupt_time)),
						kind, number, ns));
}

LKET_TRACEPOINT_PROBE(hardirq, LKET_ID_INTERRUPT_TIME, "irq_handler_entry", int number,
		      void *action)
{
	struct lket_interrupt_meter *meter = this_cpu_ptr(&lket_meter);

	if (!meter->in_soft)
		meter->began = lket_now();
}

LKET_TRACEPOINT_PROBE(hardirq_end, LKET_ID_INTERRUPT_TIME, "irq_handler_exit", int number,
		      void *action, int result)
{
	struct lket_interrupt_meter *meter = this_cpu_ptr(&lket_meter);

	if (meter->in_soft)
		return;
	u64 ns = lket_meter_interrupt(meter, false, lket_now(), current->pid);
	u64 stolen =
		lket_meter_steal(meter, kcpustat_this_cpu->cpustat[CPUTIME_STEAL], current->pid);

	if (stolen)
		lket_report_interrupt(LKET_INTERRUPT_KIND_STEAL, LKET_NO_INTERRUPT_NUMBER, stolen);
	else
		lket_report_interrupt(LKET_INTERRUPT_KIND_HARD, number, ns);
}

/* These two are x86's. On other architectures the timer is an IRQ like any other. */
LKET_TRACEPOINT_PROBE(timer, LKET_ID_INTERRUPT_TIME, "local_timer_entry", int vector)
{
	lket_on_hardirq(NULL, vector, NULL);
}

LKET_TRACEPOINT_PROBE(timer_end, LKET_ID_INTERRUPT_TIME, "local_timer_exit", int vector)
{
	lket_on_hardirq_end(NULL, LKET_NO_INTERRUPT_NUMBER, NULL, 0);
}

LKET_TRACEPOINT_PROBE(softirq, LKET_ID_INTERRUPT_TIME, "softirq_entry", unsigned int number)
{
	struct lket_interrupt_meter *meter = this_cpu_ptr(&lket_meter);

	if (lket_meter_softirq(meter, number, current->pid))
		meter->began = lket_now();
}

LKET_TRACEPOINT_PROBE(softirq_end, LKET_ID_INTERRUPT_TIME, "softirq_exit", unsigned int number)
{
	struct lket_interrupt_meter *meter = this_cpu_ptr(&lket_meter);
	u64 ns = lket_meter_interrupt(meter, true, lket_now(), current->pid);

	meter->sender = 0;
	barrier();
	meter->in_soft = false;
	lket_report_interrupt(LKET_INTERRUPT_KIND_SOFT, number, ns);
}

LKET_TRACEPOINT_PROBE(raise, LKET_ID_INTERRUPT_DELIVERY, "softirq_raise", unsigned int number)
{
	if (number == LKET_RECEIVE_SOFTIRQ)
		lket_meter_raise(this_cpu_ptr(&lket_meter), lket_current_context(),
				 current->flags & PF_KTHREAD ? 0 : current->pid);
}

static void lket_open_delivery(struct task_struct *woken)
{
	struct lket_stream *stream = lket_enter();

	lket_name_task(stream, woken);
	struct lket_interrupt_delivery *event =
		lket_open(stream, LKET_ID_INTERRUPT_DELIVERY, sizeof(*event));

	event->target_tid = woken->pid;
}

LKET_TRACEPOINT_PROBE(delivery, LKET_ID_INTERRUPT_DELIVERY, "sched_waking",
		      struct task_struct *woken)
{
	u32 sender = this_cpu_read(lket_meter.sender);

	if (unlikely(sender) && sender == current->pid &&
	    lket_current_context() == LKET_IN_SOFTIRQ && !lket_is_tracer(woken))
		LKET_RECORD(LKET_ID_INTERRUPT_DELIVERY, lket_open_delivery(woken));
}

#endif
