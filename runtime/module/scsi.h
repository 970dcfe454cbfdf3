/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a SCSI command. */
#ifndef LKET_MODULE_SCSI_H
#define LKET_MODULE_SCSI_H

#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>
#include <scsi/scsi_host.h>

#include "module/requests.h"

#define LKET_OPEN_COMMAND(name, event, command)                                                    \
	do {                                                                                       \
		struct scsi_device *device = (command)->device;                                    \
                                                                                                   \
		LKET_OPEN_REQUEST(name, event, blk_mq_rq_from_pdu(command));                       \
		(event)->host = device->host->host_no;                                             \
		(event)->channel = device->channel;                                                \
		(event)->target = device->id;                                                      \
		(event)->lun = device->lun;                                                        \
		(event)->device_state = device->sdev_state;                                        \
		(event)->opcode = (command)->cmnd[0];                                              \
		(event)->direction = (command)->sc_data_direction;                                 \
	} while (0)

static struct scsi_cmnd *lket_command_of(struct request *rq)
{
	struct scsi_cmnd *command = blk_mq_rq_to_pdu(rq);

	if (!lket_is_scsi_queue(rq->q))
		return NULL;
	return command->device && command->device == rq->q->queuedata ? command : NULL;
}

#endif
