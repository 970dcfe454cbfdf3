/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the fields that the events of the block and SCSI layers have in common. */
#ifndef LKET_BPF_TRANSFERS_H
#define LKET_BPF_TRANSFERS_H

#include "bpf/names.h"

/* What the events of a request or a bio have in common. */
struct io {
	u64 id, sector;
	u32 device, bytes;
	u8 present, op, flags;
};

__noinline int is_filtered_out(u32 disk, u64 sector, u32 has_sector)
{
	u64 nvme_key = tables.nvme_keys[DEVICE_INDEX(disk)];

	for (u32 i = 0; i < settings.device_filter_count && i < MAX_DEVICE_FILTERS; i++)
		if ((settings.devices[i].disk == disk ||
		     (nvme_key && settings.devices[i].nvme_key == nvme_key)) &&
		    (!has_sector || (sector >= settings.devices[i].first_sector &&
				     sector < settings.devices[i].end_sector)))
			return false;
	return true;
}

#define lket_block_error(status) lket_errno_of_status(status, settings.has_zone_resource)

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

#endif
