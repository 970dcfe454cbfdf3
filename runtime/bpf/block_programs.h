/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ioscheduler and block groups. */
#include "bpf/evictions.h"
#include "bpf/transfers.h"

#define REQUEST_PROGRAM(hook, NAME, name, ...)                                                     \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		struct request *rq = (void *)arguments[0];                                         \
		struct io io;                                                                      \
                                                                                                   \
		if (read_request(&io, rq))                                                         \
			EMIT(NAME, name, in_any_context(), FILL_IO(request), __VA_ARGS__);         \
		return 0;                                                                          \
	}

#define FILL_FIRST_BIO(NAME)                                                                       \
	({                                                                                         \
		u64 first_bio = address_of(rq->bio);                                               \
                                                                                                   \
		WHOLE(event->bio) = id_of_address(first_bio);                                      \
		event->present = io.present | (first_bio ? LKET_##NAME##_HAS_BIO : 0);             \
	})

INLINE u32 completed_bytes(struct io *io, u32 reported)
{
	return reported < io->bytes ? reported : io->bytes;
}

struct members {
	u64 request, bio, task;
};

static long emit_member(u32 index, struct members *members)
{
	struct bio *bio = (void *)members->bio;

	if (!bio)
		return true;
	EMIT(BLOCK_MEMBER, block_member, members->task, WHOLE(event->request) = members->request,
	     WHOLE(event->bio) = id_of_address(members->bio));
	members->bio = (u64)BPF_CORE_READ(bio, bi_next);
	return false;
}

__noinline int emit_members(u64 request, u64 second_bio)
{
	struct members members = { request, second_bio, in_any_context() };

	bpf_loop(LKET_MAX_MEMBERS, emit_member, &members, 0);
	return 0;
}

PROGRAM("tp_btf/block_rq_issue", ioscheduler_elv_next_request)
{
	struct request *rq = (void *)arguments[0];
	struct io io;

	if (!read_request(&io, rq))
		return 0;
	EMIT(IOSCHEDULER_ELV_NEXT_REQUEST, ioscheduler_elv_next_request, in_any_context(),
	     FILL_IO(request), FILL_FIRST_BIO(IOSCHEDULER_ELV_NEXT_REQUEST));
	u64 second_bio = settings.lists_members ? address_of(rq->bio->bi_next) : 0;

	return second_bio ? emit_members(io.id, second_bio) : 0;
}

/* Runs only if the program above does not, which saves the kernel a call. */
PROGRAM("tp_btf/block_rq_issue", block_member)
{
	struct request *rq = (void *)arguments[0];
	u64 second_bio = address_of(rq->bio->bi_next);
	struct io io;

	return second_bio && read_request(&io, rq) ? emit_members(io.id, second_bio) : 0;
}

REQUEST_PROGRAM("block_rq_insert", IOSCHEDULER_ELV_ADD_REQUEST, ioscheduler_elv_add_request,
		FILL_FIRST_BIO(IOSCHEDULER_ELV_ADD_REQUEST))

REQUEST_PROGRAM("block_rq_complete", IOSCHEDULER_ELV_COMPLETED_REQUEST,
		ioscheduler_elv_completed_request,
		WHOLE(event->bytes) = completed_bytes(&io, arguments[2]),
		WHOLE(event->remaining) = io.bytes - event->bytes,
		WHOLE(event->error) = lket_block_error(arguments[1]),
		FILL_FIRST_BIO(IOSCHEDULER_ELV_COMPLETED_REQUEST))

REQUEST_PROGRAM("block_rq_merge", BLOCK_ABSORB, block_absorb, (void)0)

REQUEST_PROGRAM("block_rq_requeue", BLOCK_REQUEUE, block_requeue, (void)0)

/*
 * A worker knows its request. Otherwise only direct I/O does: what the bio's private data points
 * to begins with the request, or else what is in front of the bio does. Returns its id, or 0.
 */
__noinline u64 io_uring_request_of(u64 address)
{
	struct bio *bio = (void *)address;
	struct task_struct *task = current_task();
	struct io_kiocb *request = NULL;

	if (!bpf_core_field_exists(task->io_uring))
		return 0;
	if (task->flags & IO_WORKER) {
		struct io_worker *worker = BPF_CORE_READ(task, worker_private);
		u64 work = (u64)BPF_CORE_READ(worker, cur_work);

		if (work)
			return id_of_address(work - bpf_core_field_offset(struct io_kiocb, work));
	}
	bpf_probe_read_kernel(&request, sizeof(request),
			      BPF_CORE_READ(bio, bi_private)
				      ?: (void *)bio - BPF_CORE_READ(bio, bi_pool, front_pad));
	return (u64)submitter_of(request) == address_of(task) ? id_of_address((u64)request) : 0;
}

INLINE bool uses_io_uring(struct task_struct *task)
{
	return tables.has_seen_io_uring && bpf_core_field_exists(task->io_uring) &&
	       (task->flags & IO_WORKER || address_of(task->io_uring));
}

/* block.queue and block.throttle have the same fields. `page` is the bio's first, or 0. */
INLINE int emit_submission(struct io io, u16 id, u64 bio, u32 partition, u64 page, u64 cgroup)
{
	struct task_struct *task = current_task();
	struct folio *folio = page && io.op <= LKET_OP_WRITE ? folio_under_io((void *)page) : NULL;
	u64 file = folio ? name_inode((u64)inode_of_folio(folio)) : 0;

	if (settings.sees_refaults && id == LKET_ID_BLOCK_QUEUE && file && io.op == LKET_OP_READ)
		check_refault(io.id, file, (u64)folio);
	io.present |= (partition ? LKET_BLOCK_QUEUE_HAS_PARTITION : 0) |
		      LKET_IS_FILE(file) * LKET_BLOCK_QUEUE_HAS_FILE |
		      (cgroup ? LKET_BLOCK_QUEUE_HAS_CGROUP : 0);
#define FILL_SUBMISSION                                                                            \
	WHOLE(event->header.stamp) = slot.time << 16 | id, FILL_IO(bio),                           \
	WHOLE(event->partition) = partition, WHOLE(event->file) = file,                            \
	WHOLE(event->cgroup) = cgroup
	u64 request = unlikely(uses_io_uring(task)) ? io_uring_request_of(bio) : 0;

	if (unlikely(request))
		EMIT(BLOCK_QUEUE, block_queue, in_task(task), FILL_SUBMISSION,
		     event->present |= LKET_BLOCK_QUEUE_HAS_IO, WHOLE(event->io) = request);
	else
		EMIT_SIZED(BLOCK_QUEUE, block_queue, LKET_SHORT_SUBMISSION, in_task(task),
			   FILL_SUBMISSION);
	return 0;
}

PROGRAM("tp_btf/block_bio_queue", block_queue)
{
	struct bio *bio = (void *)arguments[0];
	struct io io;

	if (!read_bio_at(&io, bio, 0, true))
		return 0;
	u32 partition =
		bio->bi_bdev->bd_dev != io.device ? name_device(address_of(bio->bi_bdev)) : 0;

	return emit_submission(io, LKET_ID_BLOCK_QUEUE, address_of(bio), partition,
			       bio->bi_vcnt ? address_of(bio->bi_io_vec->bv_page) : 0,
			       name_cgroup_of(bio));
}

FUNCTION_PROGRAM("__blk_throtl_bio", block_throttle)
{
	struct bio *bio = (void *)as_number(arguments[0]);
	struct block_device *device = BPF_CORE_READ(bio, bi_bdev);
	struct io io = { .id = id_of_address((u64)bio),
			 .sector = BPF_CORE_READ(bio, bi_iter.bi_sector),
			 .bytes = BPF_CORE_READ(bio, bi_iter.bi_size),
			 .device = name_device((u64)BPF_CORE_READ(device, bd_disk, part0)) };

	if (!classify(&io, BPF_CORE_READ(bio, bi_opf)))
		return 0;
	u32 partition = BPF_CORE_READ(device, bd_dev) != io.device ? name_device((u64)device) : 0;
	u64 page = BPF_CORE_READ(bio, bi_vcnt) ? (u64)BPF_CORE_READ(bio, bi_io_vec, bv_page) : 0;

	return emit_submission(io, LKET_ID_BLOCK_THROTTLE, (u64)bio, partition, page,
			       name_cgroup((u64)BPF_CORE_READ(bio, bi_blkg, blkcg, css.cgroup)));
}

#define BIO_PROGRAM(hook, program, NAME, name, ...)                                                \
	PROGRAM("tp_btf/" hook, program)                                                           \
	{                                                                                          \
		struct bio *bio = (void *)arguments[0];                                            \
		struct io io;                                                                      \
                                                                                                   \
		if (read_bio(&io, bio))                                                            \
			EMIT(NAME, name, in_task(current_task()), FILL_IO(bio), __VA_ARGS__);      \
		return 0;                                                                          \
	}

BIO_PROGRAM("block_getrq", block_getrq, BLOCK_GETRQ, block_getrq, (void)0)

BIO_PROGRAM("block_bio_backmerge", block_merge, BLOCK_MERGE, block_merge, (void)0)

BIO_PROGRAM("block_bio_frontmerge", block_merge_in_front, BLOCK_MERGE, block_merge, (void)0)

BIO_PROGRAM("block_split", block_split, BLOCK_SPLIT, block_split,
	    WHOLE(event->parent) = id_of_address((u64)BPF_CORE_READ(bio, bi_private)))

PROGRAM("tp_btf/block_bio_remap", block_remap)
{
	struct bio *bio = (void *)arguments[0];
	u32 from_device = arguments[1];
	u64 from_sector = arguments[2];
	struct io io;

	/* From a partition to its disk is no layer. That step is still to come. */
	if (from_device != bio->bi_bdev->bd_dev &&
	    read_bio_at(&io, bio, bio->bi_bdev->bd_start_sect, true))
		EMIT(BLOCK_REMAP, block_remap, in_any_context(), FILL_IO(bio),
		     WHOLE(event->from_device) = from_device,
		     WHOLE(event->from_sector) = from_sector);
	return 0;
}

PROGRAM("tp_btf/block_bio_complete", block_complete)
{
	struct bio *bio = (void *)arguments[1];
	u32 device = name_disk(bio->bi_bdev->bd_disk);

	if (!settings.device_filter_count || !is_filtered_out(device, 0, false))
		EMIT(BLOCK_COMPLETE, block_complete, in_any_context(),
		     WHOLE(event->bio) = id_of(bio), WHOLE(event->device) = device,
		     WHOLE(event->error) = lket_block_error(bio->bi_status));
	return 0;
}

/* A device that is being created has no table yet. */
#define TABLE_PROGRAM(function, NAME, name)                                                        \
	FUNCTION_PROGRAM(function, name)                                                           \
	{                                                                                          \
		struct dm_table *table = (void *)as_number(arguments[0]);                          \
		u32 device = name_device((u64)BPF_CORE_READ(table, md, disk, part0));              \
                                                                                                   \
		if (device &&                                                                      \
		    (!settings.device_filter_count || !is_filtered_out(device, 0, false)))         \
			EMIT(NAME, name, in_task(current_task()), WHOLE(event->device) = device);  \
		return 0;                                                                          \
	}

TABLE_PROGRAM("dm_table_postsuspend_targets", BLOCK_SUSPEND, block_suspend)

TABLE_PROGRAM("dm_table_resume_targets", BLOCK_RESUME, block_resume)
