/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the fields that the events of the block and SCSI layers have in common. */
#ifndef LKET_BPF_TRANSFERS_H
#define LKET_BPF_TRANSFERS_H

#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/reading.h"
#include "bpf/shared.h"
#include "format/generated/events.h"
#include "kernel/values.h"

/* What the events of a request or a bio have in common. */
struct io {
	u64 id, sector;
	u32 device, bytes;
	u8 present, op, flags;
};

/* Static, so that it is verified only with --device. */
static __noinline int is_filtered_out(u32 disk, u64 sector, u32 has_sector)
{
	u64 nvme_key = TABLE(nvme_keys)[DEVICE_INDEX(disk)];

#pragma nounroll
	for (u32 i = 0; i < settings.device_filter_count && i < MAX_DEVICE_FILTERS; i++)
		if ((settings.devices[i].disk == disk ||
		     (nvme_key && settings.devices[i].nvme_key == nvme_key)) &&
		    (!has_sector || (sector >= settings.devices[i].first_sector &&
				     sector < settings.devices[i].end_sector)))
			return false;
	return true;
}

__noinline int errno_of_status(u32 status)
{
	return lket_errno_of_status(status, settings.has_zone_resource);
}

LKET_INLINE int block_error(u8 status)
{
	return unlikely(status) ? errno_of_status(status) : 0;
}

LKET_INLINE bool is_flush_step(u32 request_flags)
{
	return request_flags >> settings.flush_step_bit & 1;
}

/* The flags that we record lie close together, so the recorder makes a table of them. */
LKET_INLINE u8 flags_of(u32 flags)
{
	return TABLE(io_flags)[(u64)(flags >> FIRST_IO_FLAG) % sizeof(tables.io_flags)];
}

#define LACKS_SECTOR 0x80

__noinline u32 unusual_op(u32 kernel_op, u32 bytes)
{
	u8 op = lket_op_of(kernel_op, bpf_core_enum_value(enum req_op, REQ_OP_ZONE_APPEND));

	return op | (lket_has_sector(op, bytes) ? 0 : LACKS_SECTOR);
}

/* Completes `io` from its sector, size and device. */
LKET_INLINE void classify(struct io *io, u32 flags)
{
	u32 op = flags & 0xFF;

	io->flags |= flags_of(flags);
	if (unlikely(op > LKET_OP_WRITE || !io->bytes))
		op = unusual_op(op, io->bytes);
	barrier_var(op);
	u64 lacks_sector = op / LACKS_SECTOR & 1;

	barrier_var(lacks_sector);
	io->sector &= lacks_sector - 1;
	io->op = op & ~LACKS_SECTOR;
	io->present = (lacks_sector ^ 1) * LKET_HAS_SECTOR;
}

/* Only with --device is the I/O read for this. Otherwise it is read once its record has a place. */
#define IS_WANTED(given)                                                                           \
	(!settings.device_filter_count || ({                                                       \
		struct io looked_at = (given);                                                     \
                                                                                                   \
		!is_filtered_out(looked_at.device, looked_at.sector, looked_at.present);           \
	}))

/* A plain load through a NULL pointer gives 0, so a queue with no disk is device 0. */
#define DISK_OF_REQUEST(rq) ((rq)->q->disk->part0->bd_dev)
#define DISK_OF_BIO(bio) ((bio)->bi_bdev->bd_disk->part0->bd_dev)

LKET_INLINE struct io read_request(struct request *rq, u32 device)
{
	struct io io = { .sector = rq->__sector,
			 .device = device,
			 .bytes = rq->__data_len,
			 .flags = is_flush_step(rq->rq_flags) * LKET_IO_SEQUENCED };

	classify(&io, rq->cmd_flags);
	io.id = id_of(rq);
	return io;
}

LKET_INLINE struct io read_bio(struct bio *bio, u32 device, u64 first_sector)
{
	struct io io = { .sector = first_sector + bio->bi_iter.bi_sector,
			 .device = device,
			 .bytes = bio->bi_iter.bi_size };

	classify(&io, bio->bi_opf);
	io.id = id_of(bio);
	return io;
}

#define FILL_IO(id_field)                                                                          \
	event->present = io.present, LKET_UNPACKED(event->id_field) = io.id,                       \
	LKET_UNPACKED(event->device) = io.device, event->op = io.op, event->flags = io.flags,      \
	LKET_UNPACKED(event->sector) = io.sector, LKET_UNPACKED(event->bytes) = io.bytes

#endif
