/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads SCSI commands. The block layer puts each in memory just after its request. */
#ifndef LKET_KERNEL_SCSI_H
#define LKET_KERNEL_SCSI_H

#ifndef __bpf__
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>
#include <scsi/scsi_host.h>
#endif

#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/values.h"

LKET_INLINE struct request *lket_request_of(struct scsi_cmnd *command)
{
	return (void *)((__u64)command - LKET_SIZE_OF(struct request));
}

/*
 * NULL unless the request is a SCSI command. Only the SCSI layer hands out dispatch budgets, so
 * that tells its queues apart. Calling that layer would keep a module from loading without it.
 */
LKET_INLINE struct scsi_cmnd *lket_command_of(struct request *rq)
{
	struct scsi_cmnd *command = (void *)((__u64)rq + LKET_SIZE_OF(struct request));
	struct request_queue *queue = LKET_READ(rq, q);
	const struct blk_mq_ops *operations = LKET_READ(queue, mq_ops);

	if (!operations || !LKET_READ(operations, get_budget))
		return NULL;
	void *device = LKET_READ(command, device);

	return device && device == LKET_READ(queue, queuedata) ? command : NULL;
}

/*
 * Whether a typed request that completes has been to the device. One that was refused has not, and
 * nor has the empty write that ends a flush sequence.
 */
LKET_INLINE bool lket_was_dispatched(struct request *rq)
{
	return rq->state != MQ_RQ_IDLE &&
	       ((rq->cmd_flags & 0xFF) != LKET_OP_WRITE || rq->__data_len);
}

/* Every SCSI event begins with the fields of scsi.ioentry. This reads those after the request's. */
LKET_INLINE void lket_read_command(struct lket_scsi_ioentry *event, struct scsi_cmnd *command)
{
	struct scsi_device *device = LKET_READ(command, device);

	LKET_UNPACKED(event->host) = LKET_READ(device, host, host_no);
	LKET_UNPACKED(event->channel) = LKET_READ(device, channel);
	LKET_UNPACKED(event->target) = LKET_READ(device, id);
	LKET_UNPACKED(event->lun) = LKET_READ(device, lun);
	event->device_state = LKET_READ(device, sdev_state);
	event->opcode = LKET_READ(command, cmnd[0]);
	event->direction = LKET_READ(command, sc_data_direction);
}

#define LKET_SENSE_PREFIX 14

/* `sense` is the start of the sense buffer, in fixed or descriptor format, or zeros. */
LKET_INLINE void lket_fill_outcome(struct lket_scsi_iodone *event, __u32 result, const __u8 *sense)
{
	int code = sense[0] & 0x7F, descriptor = code >= 0x72;

	event->result = result;
	event->status = (__u8)result;
	event->host_status = (__u8)(result >> 16);
	event->sense_key = (descriptor ? sense[1] : sense[2]) & 0xF;
	event->asc = descriptor ? sense[2] : sense[12];
	event->ascq = descriptor ? sense[3] : sense[13];
	if (event->status == LKET_SCSI_STATUS_CHECK_CONDITION && code >= 0x70 && code <= 0x73)
		event->present |= LKET_SCSI_IODONE_HAS_SENSE_KEY | LKET_SCSI_IODONE_HAS_ASC |
				  LKET_SCSI_IODONE_HAS_ASCQ;
}

#endif
