/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Measures the time that interrupts take from tasks, and finds whose packets a softirq delivers.
 *
 * Each CPU has a meter, which is told when an interrupt begins and ends. Every CPU has interrupts
 * all the time, and recording each would flood the trace. So one is reported only if it is long, or
 * while interrupts take a twentieth of the CPU's time. A hard interrupt inside a soft one counts as
 * part of it.
 */
#ifndef LKET_KERNEL_INTERRUPTS_H
#define LKET_KERNEL_INTERRUPTS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/values.h"

struct lket_interrupt_meter {
	__u64 began; /* 0 outside an interrupt */
	__u64 window_began, window_ns;
	__u64 pending_ns[2]; /* hard and soft, of the task `tid`, still too little to report */
	__u64 steal_ns;	     /* the kernel's count when it was last read */
	__u64 sampled_at,
		sampled_call; /* with --light: the call that an interrupt has last found */
	__u32 tid;
	__u32 raiser; /* the task that has sent a packet to this machine, and so raised the softirq
		       */
	__u32 sender; /* the task whose packets the running softirq delivers */
	__u8 in_soft, is_loaded;
	__u8 shows_tracer; /* for lket_omits_switch(), which needs a byte for each CPU too */
};

#define LKET_INTERRUPT_WINDOW_NS 20000000
#define LKET_PARTS_FOR_INTERRUPT_LOAD 20
#define LKET_LONG_INTERRUPT_NS 1000000
#define LKET_LEAST_INTERRUPT_NS 20000
#define LKET_NO_INTERRUPT_NUMBER 0xFFFFFFFF
#define LKET_RECEIVE_SOFTIRQ 3

/* An interrupt ends now. Returns how much time to report, or 0. */
LKET_INLINE __u64 lket_meter_interrupt(struct lket_interrupt_meter *meter, int is_soft, __u64 now,
				       __u32 tid)
{
	__u64 ns = meter->began && now > meter->began ? now - meter->began : 0;

	meter->began = 0;
	if (now - meter->window_began >= LKET_INTERRUPT_WINDOW_NS) {
		meter->is_loaded = meter->window_ns * LKET_PARTS_FOR_INTERRUPT_LOAD >=
				   now - meter->window_began;
		meter->window_began = now;
		meter->window_ns = 0;
	}
	meter->window_ns += ns;
	meter->is_loaded |=
		meter->window_ns * LKET_PARTS_FOR_INTERRUPT_LOAD >= LKET_INTERRUPT_WINDOW_NS;
	if (!tid || (!meter->is_loaded && ns < LKET_LONG_INTERRUPT_NS))
		return 0;
	if (meter->tid != tid)
		meter->pending_ns[0] = meter->pending_ns[1] = 0;
	meter->tid = tid;
	ns += meter->pending_ns[is_soft];
	meter->pending_ns[is_soft] = ns < LKET_LEAST_INTERRUPT_NS ? ns : 0;
	return ns < LKET_LEAST_INTERRUPT_NS ? 0 : ns;
}

/* The kernel counts steal time at its tick. Returns how much to report, or 0. */
LKET_INLINE __u64 lket_meter_steal(struct lket_interrupt_meter *meter, __u64 steal_ns, __u32 tid)
{
	__u64 ns = meter->steal_ns ? steal_ns - meter->steal_ns : 0;

	meter->steal_ns = steal_ns;
	return tid && ns >= LKET_LONG_INTERRUPT_NS ? ns : 0;
}

/*
 * A task that sends a packet to this machine raises the softirq that receives it. If the kernel
 * answers within that softirq, as with an ACK, the answer is attributed to the same task.
 */
LKET_INLINE void lket_meter_raise(struct lket_interrupt_meter *meter, __u32 context, __u32 user_tid)
{
	meter->raiser = context == LKET_IN_TASK	     ? user_tid
			: context == LKET_IN_SOFTIRQ ? meter->sender
						     : 0;
}

/*
 * Returns whether the softirq is to be timed. One that delivers the running task's own packets is
 * a part of that task's call, and takes nothing from it.
 */
LKET_INLINE int lket_meter_softirq(struct lket_interrupt_meter *meter, __u32 number, __u32 tid)
{
	*(volatile __u8 *)&meter->in_soft = 1;
	*(volatile __u64 *)&meter->began = 0;
	if (number != LKET_RECEIVE_SOFTIRQ)
		return 1;
	meter->sender = meter->raiser;
	meter->raiser = 0;
	return !tid || meter->sender != tid;
}

LKET_INLINE void lket_fill_interrupt(struct lket_interrupt_time *event, __u8 kind, __u32 number,
				     __u64 ns)
{
	event->kind = kind;
	event->present = number != LKET_NO_INTERRUPT_NUMBER ? LKET_INTERRUPT_TIME_HAS_NUMBER : 0;
	event->number = number;
	event->ns = ns;
}

#endif
