/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the registered file of an io_uring request, and the request that a bio is for. */
#ifndef LKET_KERNEL_IO_URING_H
#define LKET_KERNEL_IO_URING_H

#ifndef __bpf__
#include <linux/io_uring_types.h>
#endif

#include "kernel/access.h"
#include "kernel/values.h"

/* A request's flags begin with those that it was submitted with. */
#define LKET_SQE_FLAGS 0x7F

/* The low bits of a registered file's pointer are flags. */
#define LKET_FIXED_FILE_FLAGS 7ull

/*
 * The file that is registered with the ring under that index, or NULL. The table is an array of
 * files, or in newer kernels one of nodes. A ring is locked while it submits, so the file stays.
 */
LKET_INLINE struct file *lket_fixed_file(struct io_ring_ctx *ring, __u32 index)
{
	__u64 table = (__u64)&ring->file_table, pointer;

	if (LKET_HAS_PRIVATE(io_file_table, data)) {
		table += LKET_PRIVATE_OFFSET(io_file_table, data);
		__u32 count = LKET_PRIVATE(__u32, table, io_rsrc_data, nr);

		if (index >= count)
			return NULL;
		__u64 node =
			LKET_PEEK_AT(__u64, LKET_PRIVATE(__u64, table, io_rsrc_data, nodes) +
						    LKET_BOUNDED(index, count) * sizeof(__u64));

		pointer = LKET_PRIVATE(__u64, node, io_rsrc_node, file_ptr);
	} else {
		__u32 count = LKET_PRIVATE(__u32, ring, io_ring_ctx, nr_user_files);

		if (index >= count)
			return NULL;
		pointer = LKET_PEEK_AT(__u64, LKET_PRIVATE(__u64, table, io_file_table, files) +
						      LKET_BOUNDED(index, count) * sizeof(__u64));
	}
	return (void *)(pointer & ~LKET_FIXED_FILE_FLAGS);
}

/* A quick test of a typed task, which spares all others the search below. */
LKET_INLINE bool lket_uses_io_uring(struct task_struct *task)
{
#if LKET_MAY_HAVE(CONFIG_IO_URING)
	return LKET_HAS(task->io_uring) &&
	       (task->flags & PF_IO_WORKER || lket_address_of(task->io_uring));
#else
	return false;
#endif
}

/*
 * The address of the io_uring request for which the current, typed `task` submits the bio, or 0.
 *
 * A worker thread knows the request that it works on. Otherwise only direct I/O leads back to one.
 * Its state begins with a pointer to the request, and lies either where the bio's private data
 * points or just in front of the bio. That guess is accepted if the request is this task's.
 */
LKET_INLINE __u64 lket_io_uring_request_of(struct task_struct *task, struct bio *bio)
{
#if LKET_MAY_HAVE(CONFIG_IO_URING)
	if (!LKET_HAS(task->io_uring))
		return 0;
	__u64 address = lket_address_of(task), context = lket_address_of(task->io_uring);

	if (task->flags & PF_IO_WORKER) {
		void *worker = LKET_READ((struct task_struct *)address, worker_private);
		__u64 work = LKET_PRIVATE(__u64, worker, io_worker, cur_work);

		if (work)
			return work - LKET_OFFSET_OF(struct io_kiocb, work);
	}
	if (!context)
		return 0;
	__u64 state = (__u64)LKET_READ(bio, bi_private)
			      ?: (__u64)bio - LKET_PEEK(LKET_READ(bio, bi_pool), front_pad);
	__u64 request = LKET_PEEK_AT(__u64, state);

	if (LKET_HAS_PRIVATE(io_kiocb, task))
		return LKET_PRIVATE(__u64, request, io_kiocb, task) == address ? request : 0;
	return LKET_PRIVATE(__u64, request, io_kiocb, tctx) == context ? request : 0;
#else
	return 0;
#endif
}

#endif
