/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields that the events of the block and SCSI layers have in common. */
#ifndef LKET_MODULE_REQUESTS_H
#define LKET_MODULE_REQUESTS_H

#include "format/generated/events.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/stream.h"

static inline u8 lket_io_flags(unsigned int flags)
{
	return !!(flags & REQ_SYNC) * LKET_IO_SYNC | !!(flags & REQ_META) * LKET_IO_META |
	       !!(flags & REQ_FUA) * LKET_IO_FUA | !!(flags & REQ_PREFLUSH) * LKET_IO_PREFLUSH |
	       !!(flags & REQ_RAHEAD) * LKET_IO_READAHEAD;
}

#define LKET_FILL_EXTENT(event, op_and_flags, first_sector, size)                                  \
	do {                                                                                       \
		(event)->op = lket_op_of((op_and_flags)&REQ_OP_MASK, REQ_OP_ZONE_APPEND);          \
		(event)->flags = lket_io_flags(op_and_flags);                                      \
		(event)->bytes = (size);                                                           \
		(event)->present = lket_has_sector((event)->op, size) * LKET_HAS_SECTOR;           \
		(event)->sector = (event)->present ? (first_sector) : 0;                           \
	} while (0)

/* Opens the event `name` about the request `rq`. */
#define LKET_OPEN_REQUEST(name, event, rq)                                                         \
	do {                                                                                       \
		struct lket_stream *stream = lket_enter();                                         \
		u32 disk = lket_name_disk(stream, (rq)->q->disk);                                  \
                                                                                                   \
		LKET_OPEN(stream, name, event);                                                    \
		(event)->request = lket_id_of(rq);                                                 \
		(event)->device = disk;                                                            \
		LKET_FILL_EXTENT(event, (rq)->cmd_flags, blk_rq_pos(rq), blk_rq_bytes(rq));        \
		if ((rq)->rq_flags & RQF_FLUSH_SEQ)                                                \
			(event)->flags |= LKET_IO_SEQUENCED;                                       \
	} while (0)

#endif
