/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory group. */
#include "bpf/inodes.h"
#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "format/generated/events.h"
#include "kernel/files.h"
#include "kernel/memory.h"
#include "kernel/tables.h"
#include "kernel/values.h"

LKET_INLINE int emit_reclaim(u8 kind)
{
	struct task_struct *task = current_task();
	struct lket_memory_limit limit = { 0 };

	if (kind == LKET_RECLAIM_KIND_CGROUP)
		limit = lket_tightest_limit((void *)lket_address_of(task));
	u64 id = limit.cgroup ? name_cgroup((u64)limit.cgroup) : 0;

	EMIT(MEMORY_RECLAIM, memory_reclaim, in_task(task),
	     lket_fill_reclaim(event, kind, limit.pressure, id,
			       limit.pages << settings.page_shift));
	return 0;
}

#define RECLAIM_PROGRAMS(hook, name, KIND, freed)                                                  \
	PROGRAM("tp_btf/" hook "_begin", memory_reclaim_##name)                                    \
	{                                                                                          \
		return emit_reclaim(LKET_RECLAIM_KIND_##KIND);                                     \
	}                                                                                          \
	PROGRAM("tp_btf/" hook "_end", memory_reclaim_end_##name)                                  \
	{                                                                                          \
		u64 pages = freed;                                                                 \
                                                                                                   \
		EMIT(MEMORY_RECLAIM_END, memory_reclaim_end, in_task(current_task()),              \
		     LKET_UNPACKED(event->pages) = pages);                                         \
		return 0;                                                                          \
	}

RECLAIM_PROGRAMS("mm_vmscan_direct_reclaim", direct, DIRECT, arguments[0])

RECLAIM_PROGRAMS("mm_vmscan_memcg_reclaim", cgroup, CGROUP, arguments[0])

RECLAIM_PROGRAMS("mm_vmscan_node_reclaim", node, NODE, arguments[0])

RECLAIM_PROGRAMS("mm_compaction", compaction, COMPACTION, 0)

struct evicted {
	u64 file, index, tid;
};

static long remember_page(u32 page, struct evicted *evicted)
{
	lket_remember_eviction(tables.evictions,
			       lket_page_key(evicted->file, evicted->index + page), evicted->tid);
	return false;
}

/* It records nothing itself. block.queue looks up what it has remembered. */
PROGRAM("tp_btf/mm_filemap_delete_from_page_cache", memory_refault)
{
	struct task_struct *task = current_task();

	if (!(task->flags & PF_MEMALLOC))
		return 0;
	struct folio *folio = (void *)lket_address_of((void *)arguments[0]);
	struct evicted evicted = { id_of_inode(lket_inode_of_folio(folio)), LKET_PEEK(folio, index),
				   task->pid };
	u32 pages = folio_pages(folio);

	bpf_loop(pages < LKET_MAX_FOLIO_PAGES ? pages : LKET_MAX_FOLIO_PAGES, remember_page,
		 &evicted, 0);
	return 0;
}
