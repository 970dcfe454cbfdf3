/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pagefault group. */
#include "bpf/kernel_types.h"
#include "bpf/open_files.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/returns.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "format/generated/events.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

LKET_INLINE int emit_fault(struct task_struct *task, u64 address, bool is_write, bool by_kernel)
{
	WATCH(begin_watch(FAULT_KEY(task->pid), LKET_TRIGGER_KIND_FAULT, task->pid));
	EMIT_OFTEN(PAGEFAULT, pagefault, in_task(task), LKET_UNPACKED(event->address) = address,
		   event->write = is_write, event->kernel = by_kernel);
	return 0;
}

LKET_INLINE int emit_fault_end(struct task_struct *task, u64 address, u32 outcome, u64 file)
{
	EMIT_OFTEN(PAGEFAULT_END, pagefault_end, in_task(task),
		   lket_fill_fault_end(event, address, outcome, file));
	if (!(outcome & LKET_FAULT_RETRY))
		WATCH(end_watch(FAULT_KEY(task->pid), false));
	return 0;
}

PROGRAM("fexit/handle_mm_fault", pagefault_end)
{
	struct task_struct *task = current_task();
	struct vm_area_struct *area = (void *)arguments[0];
	u64 address = arguments[1], file = 0;

	/* With no registers, the kernel is pinning pages and there was no fault. */
	if (!lket_address_of((void *)arguments[3]) || !is_traced(task))
		return 0;
	/*
	 * A fault that waits drops mmap_lock, so by now this memory may describe another mapping.
	 */
	if (lket_address_of(area->vm_mm) == lket_address_of(task->mm) &&
	    address >= area->vm_start && address < area->vm_end)
		file = name_file(lket_address_of(area->vm_file));
	return emit_fault_end(task, address, arguments[4], file);
}

#ifdef __TARGET_ARCH_x86
LKET_INLINE int on_exception(u64 *arguments, bool by_kernel)
{
	struct task_struct *task = current_task();
	u64 address = arguments[0], error_code = arguments[2];

	if (by_kernel && !lket_is_fault_of_task(task, address))
		return 0;
	return is_traced(task) ? emit_fault(task, address, error_code & 2, by_kernel) : 0;
}

PROGRAM("tp_btf/page_fault_user", pagefault)
{
	return on_exception(arguments, false);
}

PROGRAM("tp_btf/page_fault_kernel", pagefault_by_kernel)
{
	return on_exception(arguments, true);
}
#else
enum fault_flag {
	FAULT_FLAG_WRITE = 1,
	FAULT_FLAG_TRIED = 0x20,
	FAULT_FLAG_USER = 0x40,
};

/* The exception has no tracepoint here. A second try is the same fault. */
FUNCTION_PROGRAM("handle_mm_fault", pagefault)
{
	struct task_struct *task = current_task();
	u32 flags = arguments[2];

	if (flags & FAULT_FLAG_TRIED || !is_traced(task) || !as_number(arguments[3]))
		return 0;
	return emit_fault(task, arguments[1], flags & FAULT_FLAG_WRITE, !(flags & FAULT_FLAG_USER));
}

PROGRAM("kprobe/handle_mm_fault", pagefault_end_at_entry)
{
	struct vm_area_struct *area = (void *)arguments[0];
	struct kept_arguments kept = { arguments[1] };

	if (!is_traced(current_task()))
		return 0;
	/* The return of a call that only pins pages must not pass for one that was missed. */
	if (!arguments[3]) {
		count_as_lost(take_kept(OF_FAULT, &kept));
		return 0;
	}
	kept.file = name_file((u64)LKET_PEEK(area, vm_file));
	if (!keep_for_return(OF_FAULT, kept))
		count_as_lost(1);
	return 0;
}

PROGRAM("kretprobe/handle_mm_fault", pagefault_end_by_kprobe)
{
	struct task_struct *task = current_task();
	struct kept_arguments kept;

	if (task_scope(task) != LKET_SCOPE_TRACED || !take_kept(OF_FAULT, &kept))
		return 0;
	return emit_fault_end(task, kept.address, arguments[0], kept.file);
}
#endif
