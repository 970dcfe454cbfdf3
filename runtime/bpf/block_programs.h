/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ioscheduler, block and scsi groups. */
#include "bpf/evictions.h"

/* What the events of a request or a bio have in common. */
struct io {
	u64 id, sector;
	u32 device, bytes;
	u8 present, op, flags;
};

__noinline int is_filtered_out(u32 disk, u64 sector, u32 has_sector)
{
	for (u32 i = 0; i < settings.device_filter_count && i < MAX_DEVICE_FILTERS; i++)
		if (settings.devices[i].disk == disk &&
		    (!has_sector || (sector >= settings.devices[i].first_sector &&
				     sector < settings.devices[i].end_sector)))
			return false;
	return true;
}

INLINE bool is_flush_step(u32 request_flags)
{
	return request_flags >> settings.flush_step_bit & 1;
}

/* The flags that we record lie close together, so the recorder makes a table of them. */
INLINE u8 flags_of(u32 flags)
{
	return tables.io_flags[(u64)(flags >> FIRST_IO_FLAG) % sizeof(tables.io_flags)];
}

#define LACKS_SECTOR 0x80

__noinline u32 unusual_op(u32 kernel_op, u32 bytes)
{
	u8 op = lket_op_of(kernel_op, bpf_core_enum_value(enum req_op, REQ_OP_ZONE_APPEND));

	return op | (lket_has_sector(op, bytes) ? 0 : LACKS_SECTOR);
}

/* Completes `io` from its id, sector, size and device. Returns whether it is wanted. */
INLINE bool classify(struct io *io, u32 flags)
{
	u32 op = flags & 0xFF;

	io->flags |= flags_of(flags);
	if (unlikely(op > LKET_OP_WRITE || !io->bytes)) {
		op = unusual_op(op, io->bytes);
		io->sector = op & LACKS_SECTOR ? 0 : io->sector;
	}
	io->op = op & ~LACKS_SECTOR;
	io->present = op & LACKS_SECTOR ? 0 : LKET_HAS_SECTOR;
	return !settings.device_filter_count ||
	       !is_filtered_out(io->device, io->sector, io->present);
}

/* A plain load through a NULL pointer gives 0, so a queue with no disk is device 0. */
INLINE bool read_request(struct io *io, struct request *rq)
{
	*io = (struct io){ .id = id_of(rq),
			   .sector = rq->__sector,
			   .bytes = rq->__data_len,
			   .flags = is_flush_step(rq->rq_flags) * LKET_IO_SEQUENCED };
	io->device = name_disk_again(rq->q->disk);
	return classify(io, rq->cmd_flags);
}

INLINE bool read_bio_at(struct io *io, struct bio *bio, u64 first_sector, bool is_new)
{
	*io = (struct io){ .id = id_of(bio),
			   .sector = first_sector + bio->bi_iter.bi_sector,
			   .bytes = bio->bi_iter.bi_size };
	io->device =
		is_new ? name_disk(bio->bi_bdev->bd_disk) : name_disk_again(bio->bi_bdev->bd_disk);
	return classify(io, bio->bi_opf);
}

#define read_bio(io, bio) read_bio_at(io, bio, 0, false)

#define FILL_IO(id_field)                                                                          \
	event->present = io.present, WHOLE(event->id_field) = io.id,                               \
	WHOLE(event->device) = io.device, event->op = io.op, event->flags = io.flags,              \
	WHOLE(event->sector) = io.sector, WHOLE(event->bytes) = io.bytes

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

/* block.queue and block.throttle have the same fields. */
INLINE int emit_submission(struct bio *bio, u16 id)
{
	struct io io;

	if (!read_bio_at(&io, bio, 0, true))
		return 0;
	u32 partition =
		bio->bi_bdev->bd_dev != io.device ? name_device(address_of(bio->bi_bdev)) : 0;
	struct folio *folio = bio->bi_vcnt && io.op <= LKET_OP_WRITE
				      ? folio_under_io((void *)address_of(bio->bi_io_vec->bv_page))
				      : NULL;
	u64 file = folio ? name_inode((u64)inode_of_folio(folio)) : 0, cgroup = name_cgroup_of(bio);

	if (settings.sees_refaults && id == LKET_ID_BLOCK_QUEUE && file && io.op == LKET_OP_READ)
		check_refault(io.id, file, (u64)folio);
	io.present |= (partition ? LKET_BLOCK_QUEUE_HAS_PARTITION : 0) |
		      (file >> 63) * LKET_BLOCK_QUEUE_HAS_FILE |
		      (cgroup ? LKET_BLOCK_QUEUE_HAS_CGROUP : 0);
	EMIT(BLOCK_QUEUE, block_queue, in_task(current_task()),
	     WHOLE(event->header.stamp) = slot.time << 16 | id, FILL_IO(bio),
	     WHOLE(event->partition) = partition, WHOLE(event->file) = file,
	     WHOLE(event->cgroup) = cgroup);
	return 0;
}

PROGRAM("tp_btf/block_bio_queue", block_queue)
{
	return emit_submission((void *)arguments[0], LKET_ID_BLOCK_QUEUE);
}

PROGRAM("fentry/__blk_throtl_bio", block_throttle)
{
	return emit_submission((void *)arguments[0], LKET_ID_BLOCK_THROTTLE);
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
	PROGRAM("fentry/" function, name)                                                          \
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

/*
 * A command follows its request in memory. The verifier allows no step from one to the other, so
 * both are read as plain addresses.
 */
__noinline int read_command(struct lket_scsi_ioentry *fields, u64 address)
{
	struct scsi_cmnd *command = (void *)address;
	struct request *rq = (void *)(address - bpf_core_type_size(struct request));
	struct scsi_device *device = BPF_CORE_READ(command, device);
	struct block_device *disk = BPF_CORE_READ(rq, q, disk, part0);
	struct io io = { .id = id_of_address((u64)rq),
			 .sector = BPF_CORE_READ(rq, __sector),
			 .bytes = BPF_CORE_READ(rq, __data_len),
			 .flags = is_flush_step(BPF_CORE_READ(rq, rq_flags)) * LKET_IO_SEQUENCED };
	struct lket_scsi_ioentry *event = fields;

	io.device = disk ? name_device((u64)disk) : 0;
	if (!event || !classify(&io, BPF_CORE_READ(rq, cmd_flags)))
		return false;
	FILL_IO(request);
	WHOLE(event->host) = BPF_CORE_READ(device, host, host_no);
	WHOLE(event->channel) = BPF_CORE_READ(device, channel);
	WHOLE(event->target) = BPF_CORE_READ(device, id);
	WHOLE(event->lun) = BPF_CORE_READ(device, lun);
	event->device_state = BPF_CORE_READ(device, sdev_state);
	event->opcode = BPF_CORE_READ(command, cmnd[0]);
	event->direction = BPF_CORE_READ(command, sc_data_direction);
	return true;
}

/* Every SCSI event begins with the fields of scsi.ioentry. */
#define EMIT_COMMAND(NAME, name, address, ...)                                                     \
	do {                                                                                       \
		struct lket_scsi_ioentry fields __attribute__((aligned(8))) = { 0 };               \
                                                                                                   \
		if (read_command(&fields, address))                                                \
			EMIT(NAME, name, in_any_context(),                                         \
			     bpf_probe_read_kernel(&event->present,                                \
						   sizeof(fields) - sizeof(fields.header),         \
						   &fields.present),                               \
			     __VA_ARGS__);                                                         \
	} while (0)

/* Only the SCSI layer hands out dispatch budgets. Returns the command's address, or 0. */
INLINE u64 command_of(struct request *rq)
{
	u64 command = address_of(rq) + bpf_core_type_size(struct request);

	if (!BPF_CORE_READ(rq, q, mq_ops, get_budget))
		return 0;
	u64 device = (u64)BPF_CORE_READ((struct scsi_cmnd *)command, device);

	return device && device == (u64)BPF_CORE_READ(rq, q, queuedata) ? command : 0;
}

PROGRAM("tp_btf/block_rq_issue", scsi_ioentry)
{
	u64 command = command_of((void *)arguments[0]);

	if (command)
		EMIT_COMMAND(SCSI_IOENTRY, scsi_ioentry, command, (void)0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_start", scsi_iodispatching)
{
	struct scsi_cmnd *command = (void *)arguments[0];

	/* Some verifiers take every argument of a module's tracepoint for one that may be NULL. */
	if (!command)
		return 0;
	EMIT_COMMAND(SCSI_IODISPATCHING, scsi_iodispatching, address_of(command),
		     WHOLE(event->buffer) = id_of(command->sdb.table.sgl),
		     event->present |=
		     command->sdb.length ? LKET_SCSI_IODISPATCHING_HAS_BUFFER : 0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_done", scsi_iodone)
{
	struct scsi_cmnd *command = (void *)arguments[0];
	u8 sense[LKET_SENSE_PREFIX] = { 0 };

	if (!command)
		return 0;
	if (command->result)
		bpf_probe_read_kernel(sense, sizeof(sense), command->sense_buffer);
	EMIT_COMMAND(SCSI_IODONE, scsi_iodone, address_of(command),
		     lket_fill_outcome(event, command->result, sense));
	return 0;
}

PROGRAM("tp_btf/block_rq_complete", scsi_iocompleted)
{
	struct request *rq = (void *)arguments[0];
	u64 command = command_of(rq);
	u32 bytes = arguments[2] < rq->__data_len ? arguments[2] : rq->__data_len;
	u8 status = arguments[1];

	/* Neither a refused request nor the empty write that ends a flush sequence is a command. */
	if (command && rq->state != MQ_RQ_IDLE &&
	    ((rq->cmd_flags & 0xFF) != LKET_OP_WRITE || rq->__data_len))
		EMIT_COMMAND(SCSI_IOCOMPLETED, scsi_iocompleted, command,
			     WHOLE(event->bytes) = bytes,
			     WHOLE(event->error) = lket_block_error(status));
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_timeout", scsi_timeout)
{
	EMIT_COMMAND(SCSI_TIMEOUT, scsi_timeout, as_number(arguments[0]), (void)0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_error", scsi_refused)
{
	EMIT_COMMAND(SCSI_REFUSED, scsi_refused, as_number(arguments[0]), (void)0);
	return 0;
}
