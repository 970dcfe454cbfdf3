/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs each dispatch of a SCSI command with its outcome, and tells the request what went wrong. */
#ifndef LKET_MODEL_SCSI_H
#define LKET_MODEL_SCSI_H

#include "model/requests.h"

/* One attempt at a SCSI command. */
struct command {
	struct transfer transfer;
	uint64_t request;
	uint64_t host, channel, target, lun;
	const char *outcome; /* done, timeout or refused; NULL if it was not seen to end */
	struct value opcode, result, status, host_status, sense_key, asc, ascq;
};

struct scsi {
	HOOK(const struct command) ended;

	struct feed *feed;
	const struct losses *losses;
	struct requests *requests;
	struct map in_flight;
};

struct scsi *scsi_create(struct feed *feed, const struct losses *losses, struct requests *requests);
void scsi_finish(struct scsi *scsi);
void scsi_destroy(struct scsi *scsi);

#endif
