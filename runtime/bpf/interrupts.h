/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each CPU's interrupt meter, which also knows whose packets a softirq delivers. */
#ifndef LKET_BPF_INTERRUPTS_H
#define LKET_BPF_INTERRUPTS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "kernel/interrupts.h"
#include "kernel/values.h"

LKET_INLINE struct lket_interrupt_meter *this_meter(void)
{
	struct ring *ring = this_ring();

	return ring ? &ring->meter : NULL;
}

#endif
