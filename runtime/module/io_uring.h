/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds an io_uring request's registered file, and the request that a bio is for. */
#ifndef LKET_MODULE_IO_URING_H
#define LKET_MODULE_IO_URING_H

#include <linux/io_uring_types.h>

#include "module/offsets.h"

/* Where members are that the headers lack, or have only in some kernels; or -1. */
static struct {
	long current_work, task, task_context, file_count, node_file;
} lket_uring = { -1, -1, -1, -1, -1 };

static void lket_prepare_io_uring(void)
{
	lket_uring.current_work = lket_hidden_offset("io_worker", "cur_work");
	lket_uring.task = lket_hidden_offset("io_kiocb", "task");
	lket_uring.task_context = lket_hidden_offset("io_kiocb", "tctx");
	lket_uring.file_count = lket_hidden_offset("io_ring_ctx", "nr_user_files");
	lket_uring.node_file = lket_hidden_offset("io_rsrc_node", "file_ptr");
}

/* NULL if there is no such member, or it cannot be read. */
static void *lket_pointer_at(const void *structure, long offset)
{
	return offset < 0 ? NULL : LKET_PEEK(*(void **)(structure + offset));
}

/* The table is an array of files, or in newer kernels a count and an array of nodes. The ring is
 * locked while it submits, so the file stays. */
static struct file *lket_fixed_file(struct io_ring_ctx *ring, u32 index)
{
	bool has_nodes = lket_uring.file_count < 0;
	void **table = (void *)&ring->file_table;
	u32 *count = has_nodes ? (void *)table : (void *)ring + lket_uring.file_count;

	if ((has_nodes && lket_uring.node_file < 0) || index >= *count)
		return NULL;
	void *entry = lket_pointer_at(table[has_nodes],
				      array_index_nospec(index, *count) * sizeof(void *));

	if (has_nodes && entry)
		entry = lket_pointer_at(entry, lket_uring.node_file);
	return (void *)((unsigned long)entry & ~LKET_FIXED_FILE_FLAGS);
}

/*
 * A worker knows its request. Otherwise only direct I/O does: what the bio's private data points
 * to begins with the request, or else what is in front of the bio does. NULL for none.
 */
static void *lket_io_uring_request_of(struct bio *bio)
{
#ifdef CONFIG_IO_URING
	void *work = current->flags & PF_IO_WORKER
			     ? lket_pointer_at(current->worker_private, lket_uring.current_work)
			     : NULL;

	if (work)
		return container_of(work, struct io_kiocb, work);
	if (!current->io_uring || (!bio->bi_private && !bio->bi_pool))
		return NULL;
	void *request =
		lket_pointer_at(bio->bi_private ?: (void *)bio - bio->bi_pool->front_pad, 0);

	if (lket_pointer_at(request, lket_uring.task) == current ||
	    lket_pointer_at(request, lket_uring.task_context) == current->io_uring)
		return request;
#endif
	return NULL;
}

#endif
