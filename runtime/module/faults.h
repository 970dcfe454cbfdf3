/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records the end of a page fault, which has no tracepoint. */
#ifndef LKET_MODULE_FAULTS_H
#define LKET_MODULE_FAULTS_H

#include "format/generated/events.h"
#include "kernel/values.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/packets.h"
#include "module/scope.h"
#include "module/stream.h"

struct lket_fault {
	unsigned long address;
	u64 file;
};

static u64 lket_name_mapped_file(struct file *file)
{
	struct lket_stream *stream = lket_enter();
	u64 id = lket_name_file(stream, file);

	lket_commit(stream, 0);
	arch_spin_unlock(&stream->lock);
	return id;
}

/*
 * The file is named at the entry. A fault that waits drops mmap_lock, so by its return the mapping
 * may be gone.
 */
static int lket_on_fault(struct kretprobe_instance *instance, struct pt_regs *registers)
{
	struct vm_area_struct *area = (void *)regs_get_kernel_argument(registers, 0);
	struct lket_fault *fault = (void *)instance->data;

	/* With no registers, the kernel is pinning pages and there was no fault. */
	if (atomic_read(session_state()) != lket_running_state ||
	    !regs_get_kernel_argument(registers, 3) || !lket_is_traced(current))
		return 1;
	*fault = (struct lket_fault){ .address = regs_get_kernel_argument(registers, 1) };
	if (area->vm_file)
		LKET_AS_PROBE(NULL, fault->file = lket_name_mapped_file(area->vm_file));
	return 0;
}

static int lket_on_fault_end(struct kretprobe_instance *instance, struct pt_regs *registers)
{
	struct lket_fault *fault = (void *)instance->data;

	LKET_RECORD(LKET_ID_PAGEFAULT_END,
		    lket_fill_fault_end(lket_open(lket_enter(), LKET_ID_PAGEFAULT_END,
						  sizeof(struct lket_pagefault_end)),
					fault->address, regs_return_value(registers), fault->file));
	return 0;
}

static struct lket_function_probe lket_fault_probe = {
	.event = LKET_ID_PAGEFAULT_END,
	.function = "handle_mm_fault",
	.returning = { .entry_handler = lket_on_fault,
		       .handler = lket_on_fault_end,
		       .data_size = sizeof(struct lket_fault) },
};

#endif
