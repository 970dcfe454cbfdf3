/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs each dispatch of a SCSI command with its outcome, and tells the request what went wrong. */
#ifndef LKET_SCSI_H
#define LKET_SCSI_H

#include "analysis/state.h"

extern const struct handler scsi_handlers[];

void scsi_finish(struct analysis *analysis);

#endif
