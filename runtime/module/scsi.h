/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a SCSI command. */
#ifndef LKET_MODULE_SCSI_H
#define LKET_MODULE_SCSI_H

#include "format/generated/events.h"
#include "kernel/scsi.h"
#include "module/requests.h"

#define LKET_OPEN_COMMAND(name, event, command)                                                    \
	do {                                                                                       \
		LKET_OPEN_REQUEST(name, event, lket_request_of(command));                          \
		lket_read_command((struct lket_scsi_ioentry *)(event), command);                   \
	} while (0)

#endif
