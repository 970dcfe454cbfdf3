/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records reclaim, compaction, and the reading again of what was evicted. */
#ifndef LKET_MODULE_MEMORY_H
#define LKET_MODULE_MEMORY_H

#include "format/generated/events.h"
#include "kernel/files.h"
#include "kernel/memory.h"
#include "kernel/tables.h"
#include "module/access.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/kernel.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/stream.h"

static void lket_open_reclaim(u8 kind)
{
	struct lket_stream *stream = lket_enter();
	struct lket_memory_limit limit = { 0 };

	rcu_read_lock();
	if (kind == LKET_RECLAIM_KIND_CGROUP)
		limit = lket_tightest_limit(current);
	u64 id = lket_name_cgroup(stream, limit.cgroup);

	rcu_read_unlock();
	lket_fill_reclaim(
		lket_open(stream, LKET_ID_MEMORY_RECLAIM, sizeof(struct lket_memory_reclaim)), kind,
		limit.pressure, id, limit.pages << PAGE_SHIFT);
}

static void lket_open_reclaim_end(u64 pages)
{
	struct lket_memory_reclaim_end *event =
		lket_open(lket_enter(), LKET_ID_MEMORY_RECLAIM_END, sizeof(*event));

	event->pages = pages;
}

LKET_TRACEPOINT_PROBE(compaction, LKET_ID_MEMORY_RECLAIM, "mm_compaction_begin", void *control,
		      unsigned long first, unsigned long end, bool waits)
{
	LKET_RECORD(LKET_ID_MEMORY_RECLAIM, lket_open_reclaim(LKET_RECLAIM_KIND_COMPACTION));
}

LKET_TRACEPOINT_PROBE(compaction_end, LKET_ID_MEMORY_RECLAIM_END, "mm_compaction_end",
		      void *control, unsigned long first, unsigned long end, bool waits, int status)
{
	LKET_RECORD(LKET_ID_MEMORY_RECLAIM_END, lket_open_reclaim_end(0));
}

static struct lket_eviction lket_evictions[LKET_EVICTION_SLOTS];

LKET_TRACEPOINT_PROBE(eviction, LKET_ID_MEMORY_REFAULT, "mm_filemap_delete_from_page_cache",
		      struct folio *folio)
{
	if (!(current->flags & PF_MEMALLOC) || !folio->mapping->host)
		return;
	u64 file = lket_id_of_inode(folio->mapping->host);

	for (long page = 0; page < min_t(long, folio_nr_pages(folio), LKET_MAX_FOLIO_PAGES); page++)
		lket_remember_eviction(lket_evictions, lket_page_key(file, folio->index + page),
				       current->pid);
}

static void lket_open_refault(struct bio *bio, struct inode *inode, u32 evictor)
{
	struct lket_stream *stream = lket_enter();
	u64 file = lket_name_inode(stream, inode);
	struct lket_memory_refault *event =
		lket_open(stream, LKET_ID_MEMORY_REFAULT, sizeof(*event));

	lket_fill_refault(event, lket_id_of(bio), file, evictor);
}

/* The kernel's own mark reaches back before the trace, but only pages in steady use get it. */
LKET_TRACEPOINT_PROBE(refault, LKET_ID_MEMORY_REFAULT, "block_bio_queue", struct bio *bio)
{
	struct inode *inode = bio_op(bio) == REQ_OP_READ ? lket_inode_under_io(bio) : NULL;

	if (!inode)
		return;
	struct folio *folio = page_folio(bio->bi_io_vec[0].bv_page);
	u32 evictor = lket_take_eviction(lket_evictions,
					 lket_page_key(lket_id_of_inode(inode), folio->index));

	if (evictor || folio_test_workingset(folio))
		LKET_RECORD(LKET_ID_MEMORY_REFAULT, lket_open_refault(bio, inode, evictor));
}

#endif
