/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads block devices. */
#ifndef LKET_KERNEL_BLOCK_H
#define LKET_KERNEL_BLOCK_H

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

/* `device` is `disk` or one of its partitions. Only a queue that takes requests has a depth. */
LKET_INLINE void lket_read_device(struct lket_device *record, struct block_device *device,
				  struct gendisk *disk, struct request_queue *queue)
{
	LKET_UNPACKED(record->device) = LKET_READ(device, bd_dev);
	LKET_UNPACKED(record->disk) = LKET_READ(disk, part0, bd_dev);
	LKET_UNPACKED(record->depth) = LKET_READ(queue, mq_ops) ? LKET_READ(queue, nr_requests) : 0;
	LKET_UNPACKED(record->partition) = lket_partition_number(device);
}

#endif
