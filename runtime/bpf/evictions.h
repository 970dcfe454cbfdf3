/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a page that is read again after reclaim has evicted it from one that is read first. */
#ifndef LKET_BPF_EVICTIONS_H
#define LKET_BPF_EVICTIONS_H

#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "kernel/memory.h"
#include "kernel/tables.h"

/* The kernel's own mark reaches back before the trace, but only pages in steady use get it. */
__noinline int check_refault(u64 bio, u64 file, u64 address)
{
	struct folio *folio = (void *)address;
	u32 evictor =
		lket_take_eviction(tables.evictions, lket_page_key(file, LKET_PEEK(folio, index)));

	if (evictor || folio_flags(folio) & PAGE_FLAG(PG_workingset))
		EMIT(MEMORY_REFAULT, memory_refault, in_task(current_task()),
		     lket_fill_refault(event, bio, file, evictor));
	return 0;
}

#endif
