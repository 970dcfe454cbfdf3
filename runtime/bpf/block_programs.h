/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ioscheduler and block groups. */
#include "bpf/evictions.h"
#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "bpf/transfers.h"
#include "format/generated/events.h"
#include "kernel/files.h"
#include "kernel/io_uring.h"
#include "kernel/values.h"

#define REQUEST_PROGRAM(hook, NAME, name, ...)                                                     \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		struct request *rq = (void *)arguments[0];                                         \
		struct io io;                                                                      \
                                                                                                   \
		if (IS_WANTED(read_request(rq, DISK_OF_REQUEST(rq))))                              \
			EMIT_OFTEN(NAME, name, in_any_context(),                                   \
				   io = read_request(rq, DISK_OF_REQUEST(rq)), FILL_IO(request),   \
				   __VA_ARGS__);                                                   \
		return 0;                                                                          \
	}

#define FILL_FIRST_BIO(NAME)                                                                       \
	({                                                                                         \
		struct bio *first_bio = rq->bio;                                                   \
                                                                                                   \
		LKET_UNPACKED(event->bio) = id_of(first_bio);                                      \
		event->present =                                                                   \
			io.present | is_set(lket_address_of(first_bio)) * LKET_##NAME##_HAS_BIO;   \
	})

LKET_INLINE u32 completed_bytes(struct io *io, u32 reported)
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
	EMIT(BLOCK_MEMBER, block_member, members->task,
	     LKET_UNPACKED(event->request) = members->request,
	     LKET_UNPACKED(event->bio) = lket_id_of_address(members->bio));
	members->bio = (u64)LKET_PEEK(bio, bi_next);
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
	u32 device = name_disk_again(rq->q->disk);
	struct io io;

	if (!IS_WANTED(read_request(rq, device)))
		return 0;
	EMIT_OFTEN(IOSCHEDULER_ELV_NEXT_REQUEST, ioscheduler_elv_next_request, in_any_context(),
		   io = read_request(rq, device), FILL_IO(request),
		   FILL_FIRST_BIO(IOSCHEDULER_ELV_NEXT_REQUEST));
	u64 second_bio = settings.lists_members ? lket_address_of(rq->bio->bi_next) : 0;

	return second_bio ? emit_members(id_of(rq), second_bio) : 0;
}

/* Runs only if the program above does not, which saves the kernel a call. */
PROGRAM("tp_btf/block_rq_issue", block_member)
{
	struct request *rq = (void *)arguments[0];
	u64 second_bio = lket_address_of(rq->bio->bi_next);

	return second_bio && IS_WANTED(read_request(rq, DISK_OF_REQUEST(rq)))
		       ? emit_members(id_of(rq), second_bio)
		       : 0;
}

REQUEST_PROGRAM("block_rq_insert", IOSCHEDULER_ELV_ADD_REQUEST, ioscheduler_elv_add_request,
		FILL_FIRST_BIO(IOSCHEDULER_ELV_ADD_REQUEST))

REQUEST_PROGRAM("block_rq_complete", IOSCHEDULER_ELV_COMPLETED_REQUEST,
		ioscheduler_elv_completed_request,
		LKET_UNPACKED(event->bytes) = completed_bytes(&io, arguments[2]),
		LKET_UNPACKED(event->remaining) = io.bytes - LKET_UNPACKED(event->bytes),
		LKET_UNPACKED(event->error) = block_error(arguments[1]),
		FILL_FIRST_BIO(IOSCHEDULER_ELV_COMPLETED_REQUEST))

REQUEST_PROGRAM("block_rq_merge", BLOCK_ABSORB, block_absorb, (void)0)

REQUEST_PROGRAM("block_rq_requeue", BLOCK_REQUEUE, block_requeue, (void)0)

/* Returns the id of the io_uring request that the bio is for, or 0. */
__noinline u64 io_uring_request_of(u64 bio)
{
	u64 request = lket_io_uring_request_of(current_task(), (void *)bio);

	return request ? lket_id_of_address(request) : 0;
}

/* Returns the id of the file in whose cache the page is, or 0. `read` is the id of a bio that
 * reads. */
__noinline u64 name_cached_file(u64 page, u64 read)
{
	struct folio *folio = folio_under_io((void *)page);
	u64 file = folio ? name_inode((u64)lket_inode_of_folio(folio)) : 0;

	if (settings.sees_refaults && read && file)
		check_refault(read, file, (u64)folio);
	return file;
}

/* block.queue and block.throttle have the same fields. `page` is the bio's first, or 0. */
LKET_INLINE int emit_submission(struct io io, u16 id, u64 bio, u32 partition, u64 page, u64 cgroup)
{
	struct task_struct *task = current_task();
	u64 read = id == LKET_ID_BLOCK_QUEUE ? io.id * (io.op ^ LKET_OP_WRITE) : 0;
	u64 file = page && io.op <= LKET_OP_WRITE ? name_cached_file(page, read) : 0;
	u64 request = unlikely(tables.has_seen_io_uring && lket_uses_io_uring(task))
			      ? io_uring_request_of(bio)
			      : 0;
	u32 tid = in_task(task), size = LKET_SHORT_SUBMISSION + is_set(request) * sizeof(request);
	struct slot slot;
	struct lket_block_queue *event = reserve_record(&slot, size, 1, id == LKET_ID_BLOCK_QUEUE);

	if (!event)
		return 0;
	io.present |= is_set(partition) * LKET_BLOCK_QUEUE_HAS_PARTITION |
		      LKET_IS_FILE(file) * LKET_BLOCK_QUEUE_HAS_FILE |
		      is_set(cgroup) * LKET_BLOCK_QUEUE_HAS_CGROUP |
		      is_set(request) * LKET_BLOCK_QUEUE_HAS_IO;
	stamp(&slot, &event->header, id, size, tid);
	FILL_IO(bio);
	LKET_UNPACKED(event->partition) = partition;
	LKET_UNPACKED(event->file) = file;
	LKET_UNPACKED(event->cgroup) = cgroup;
	if (unlikely(request))
		LKET_UNPACKED(event->io) = request;
	commit(&slot, size);
	return 0;
}

PROGRAM("tp_btf/block_bio_queue", block_queue)
{
	struct bio *bio = (void *)arguments[0];
	struct block_device *device = bio->bi_bdev;
	struct io io = read_bio(bio, name_disk(device->bd_disk), 0);

	if (!IS_WANTED(io))
		return 0;
	u32 partition = device->bd_dev != io.device ? name_device(lket_address_of(device)) : 0;
	struct page *page = bio->bi_io_vec->bv_page;

	return emit_submission(io, LKET_ID_BLOCK_QUEUE, lket_address_of(bio), partition,
			       bio->bi_vcnt && may_be_under_io(page) ? lket_address_of(page) : 0,
			       name_cgroup_of(bio));
}

/* The later events of an I/O name no device. These two do it where the first are not recorded. */
#define NAMING_PROGRAM(hook, name)                                                                 \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		name_disk(((struct bio *)arguments[0])->bi_bdev->bd_disk);                         \
		return 0;                                                                          \
	}

NAMING_PROGRAM("block_bio_queue", follow_queue)

NAMING_PROGRAM("block_bio_remap", follow_remap)

FUNCTION_PROGRAM("__blk_throtl_bio", block_throttle)
{
	struct bio *bio = (void *)as_number(arguments[0]);
	struct block_device *device = LKET_PEEK(bio, bi_bdev);
	struct io io = { .id = lket_id_of_address((u64)bio),
			 .sector = LKET_PEEK(bio, bi_iter.bi_sector),
			 .bytes = LKET_PEEK(bio, bi_iter.bi_size),
			 .device = name_device((u64)LKET_PEEK(device, bd_disk, part0)) };

	classify(&io, LKET_PEEK(bio, bi_opf));
	if (!IS_WANTED(io))
		return 0;
	u32 partition = LKET_PEEK(device, bd_dev) != io.device ? name_device((u64)device) : 0;
	u64 page = LKET_PEEK(bio, bi_vcnt) ? (u64)LKET_PEEK(bio, bi_io_vec, bv_page) : 0;

	return emit_submission(io, LKET_ID_BLOCK_THROTTLE, (u64)bio, partition, page,
			       name_cgroup((u64)LKET_PEEK(bio, bi_blkg, blkcg, css.cgroup)));
}

#define BIO_PROGRAM(hook, program, NAME, name, ...)                                                \
	PROGRAM("tp_btf/" hook, program)                                                           \
	{                                                                                          \
		struct bio *bio = (void *)arguments[0];                                            \
		struct io io;                                                                      \
                                                                                                   \
		if (IS_WANTED(read_bio(bio, DISK_OF_BIO(bio), 0)))                                 \
			EMIT_OFTEN(NAME, name, in_task(current_task()),                            \
				   io = read_bio(bio, DISK_OF_BIO(bio), 0), FILL_IO(bio),          \
				   __VA_ARGS__);                                                   \
		return 0;                                                                          \
	}

BIO_PROGRAM("block_getrq", block_getrq, BLOCK_GETRQ, block_getrq, (void)0)

BIO_PROGRAM("block_bio_backmerge", block_merge, BLOCK_MERGE, block_merge, (void)0)

BIO_PROGRAM("block_bio_frontmerge", block_merge_in_front, BLOCK_MERGE, block_merge, (void)0)

BIO_PROGRAM("block_split", block_split, BLOCK_SPLIT, block_split,
	    LKET_UNPACKED(event->parent) = lket_id_of_address(as_number((u64)bio->bi_private)))

PROGRAM("tp_btf/block_bio_remap", block_remap)
{
	struct bio *bio = (void *)arguments[0];
	u32 from_device = arguments[1];
	u64 from_sector = arguments[2];
	struct io io;

	/* From a partition to its disk is no layer. That step is still to come. */
	if (from_device == bio->bi_bdev->bd_dev)
		return 0;
	u32 device = name_disk(bio->bi_bdev->bd_disk);

	if (IS_WANTED(read_bio(bio, device, bio->bi_bdev->bd_start_sect)))
		EMIT(BLOCK_REMAP, block_remap, in_any_context(),
		     io = read_bio(bio, device, bio->bi_bdev->bd_start_sect), FILL_IO(bio),
		     LKET_UNPACKED(event->from_device) = from_device,
		     LKET_UNPACKED(event->from_sector) = from_sector);
	return 0;
}

PROGRAM("tp_btf/block_bio_complete", block_complete)
{
	struct bio *bio = (void *)arguments[1];
	u32 device = name_disk(bio->bi_bdev->bd_disk);

	if (!settings.device_filter_count || !is_filtered_out(device, 0, false))
		EMIT(BLOCK_COMPLETE, block_complete, in_any_context(),
		     LKET_UNPACKED(event->bio) = id_of(bio), LKET_UNPACKED(event->device) = device,
		     LKET_UNPACKED(event->error) = block_error(bio->bi_status));
	return 0;
}

/* A device that is being created has no table yet. */
#define TABLE_PROGRAM(function, NAME, name)                                                        \
	FUNCTION_PROGRAM(function, name)                                                           \
	{                                                                                          \
		struct dm_table *table = (void *)as_number(arguments[0]);                          \
		u32 device = name_device((u64)LKET_PEEK(table, md, disk, part0));                  \
                                                                                                   \
		if (device &&                                                                      \
		    (!settings.device_filter_count || !is_filtered_out(device, 0, false)))         \
			EMIT(NAME, name, in_task(current_task()),                                  \
			     LKET_UNPACKED(event->device) = device);                               \
		return 0;                                                                          \
	}

TABLE_PROGRAM("dm_table_postsuspend_targets", BLOCK_SUSPEND, block_suspend)

TABLE_PROGRAM("dm_table_resume_targets", BLOCK_RESUME, block_resume)
