/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory group. */
#include "bpf/evictions.h"

/* A worker may be charging another's cgroup. */
INLINE struct mem_cgroup *charged_cgroup(struct task_struct *task)
{
	struct mem_cgroup *cgroup = PEEK(task, active_memcg);
	u64 states = (u64)PEEK(task, cgroups) + bpf_core_field_offset(struct css_set, subsys);

	if (!cgroup)
		bpf_probe_read_kernel(
			&cgroup, sizeof(cgroup),
			(u64 *)states + bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id));
	return cgroup;
}

__noinline u32 pressure_of(u64 address)
{
	struct mem_cgroup *cgroup = (void *)address;

	return lket_pressure_of(PEEK(cgroup, memory.usage.counter), PEEK(cgroup, memory.high),
				PEEK(cgroup, memory.max));
}

struct tightest {
	u64 next, cgroup, pressure;
};

static long compare_pressure(u32 index, struct tightest *tightest)
{
	struct mem_cgroup *cgroup = (void *)tightest->next;
	u32 pressure = pressure_of(tightest->next);

	if (pressure > tightest->pressure) {
		tightest->pressure = pressure;
		tightest->cgroup = tightest->next;
	}
	tightest->next = (u64)PEEK(cgroup, css.parent);
	return !tightest->next;
}

INLINE int emit_reclaim(u8 kind)
{
	struct task_struct *task = current_task();
	struct tightest tightest = { 0 };
	u64 id = 0, pages = 0;

	if (kind == LKET_RECLAIM_KIND_CGROUP) {
		tightest.next = (u64)charged_cgroup((void *)address_of(task));
		bpf_loop(tightest.next ? MAX_ANCESTORS : 0, compare_pressure, &tightest, 0);
	}
	if (tightest.cgroup) {
		struct mem_cgroup *cgroup = (void *)tightest.cgroup;

		id = name_cgroup((u64)PEEK(cgroup, css.cgroup));
		pages = tightest.pressure == LKET_OVER_HIGH ? PEEK(cgroup, memory.high)
							    : PEEK(cgroup, memory.max);
	}
	EMIT(MEMORY_RECLAIM, memory_reclaim, in_task(task),
	     lket_fill_reclaim(event, kind, tightest.pressure, id, pages << settings.page_shift));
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
		     WHOLE(event->pages) = pages);                                                 \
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

	if (!(task->flags & RECLAIMING))
		return 0;
	struct folio *folio = (void *)address_of((void *)arguments[0]);
	struct evicted evicted = { id_of_inode(inode_of_folio(folio)), PEEK(folio, index),
				   task->pid };
	u32 pages = folio_pages(folio);

	bpf_loop(pages < LKET_MAX_FOLIO_PAGES ? pages : LKET_MAX_FOLIO_PAGES, remember_page,
		 &evicted, 0);
	return 0;
}
