/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interrupt group. */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/interrupts.h"
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/interrupts.h"
#include "kernel/syscalls.h"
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

/*
 * With --light, a call that keeps its CPU has no events. But interrupts show it: if two of them, at
 * least a millisecond apart, find a thread in one call with no switch between, it has been there.
 */
__noinline int sample_call(u64 now)
{
	struct lket_interrupt_meter *meter = this_meter();
	struct task_struct *task = current_task();
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	struct lket_call given;

	if (!meter)
		return 0;
	u64 ns = now - meter->sampled_at, last = meter->sampled_call;

	meter->sampled_at = now;
	meter->sampled_call = 0;
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER) || !task->pid ||
	    !lket_is_in_call(registers) || !is_traced(task))
		return 0;
	u32 compat = lket_in_compat_call(task);
	u16 syscall = lket_syscall_id(compat, lket_syscall_number(registers));

	lket_read_call(&given, registers, compat);
	meter->sampled_call = ((u64)task->pid << 32 | mark_of(task, syscall, &given)) + task->nvcsw;
	if (meter->sampled_call == last)
		NOTE(IN_CALL, in_call, LKET_UNPACKED(record->tid) = task->pid,
		     LKET_UNPACKED(record->syscall) = syscall, LKET_UNPACKED(record->ns) = ns);
	return 0;
}

LKET_INLINE int enter_hardirq(void)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (!meter || meter->in_soft)
		return 0;
	u64 now = meter->began = bpf_ktime_get_ns();

	return settings.is_light && now - meter->sampled_at >= LKET_LONG_CALL_NS ? sample_call(now)
										 : 0;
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

	if (meter && lket_meter_softirq(meter, arguments[0], current_task()->pid))
		meter->began = bpf_ktime_get_ns();
	return 0;
}

PROGRAM("tp_btf/softirq_exit", interrupt_soft_exit)
{
	struct lket_interrupt_meter *meter = this_meter();

	if (!meter)
		return 0;
	u64 ns = meter->began ? lket_meter_interrupt(meter, true, bpf_ktime_get_ns(),
						     current_task()->pid)
			      : 0;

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
		lket_meter_raise(meter, usual_context_of(task),
				 task->flags & PF_KTHREAD ? 0 : task->pid);
	return 0;
}
