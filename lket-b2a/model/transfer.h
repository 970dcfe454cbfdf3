/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a bio, a request and a SCSI command have in common. */
#ifndef LKET_MODEL_TRANSFER_H
#define LKET_MODEL_TRANSFER_H

#include "model/feed.h"

struct transfer {
	uint32_t device, partition; /* 0 for none */
	uint8_t op;		    /* enum lket_op */
	struct value sector;
	uint32_t bytes;
	struct identity submitter;
	uint32_t cpu; /* where it was submitted, or else first seen */
	struct text *path, *cgroup;
	uint64_t start, end; /* 0 if the trace does not show it */
	int error;
	bool is_cgroup_v1;
	bool timed; /* its start was seen, and no event was lost since */
};

/* Makes a zeroed one begin with this event. */
static inline void transfer_begin(struct transfer *transfer, struct fields fields)
{
	transfer->device = NUMBER32(fields, device);
	transfer->op = (uint8_t)NUMBER(fields, op);
	transfer->sector = VALUE(fields, sector);
	transfer->bytes = NUMBER32(fields, bytes);
	transfer->cpu = fields.event->cpu;
	transfer->start = fields.event->ts;
}

static inline struct transfer transfer_of(struct fields fields)
{
	struct transfer transfer = { 0 };

	transfer_begin(&transfer, fields);
	return transfer;
}

/* Makes `to` belong to whoever `from` belongs to. */
void transfer_inherit(struct transfer *to, const struct transfer *from);

static inline void transfer_release(struct transfer *transfer)
{
	text_release(transfer->path);
	text_release(transfer->cgroup);
}

const char *op_name(uint8_t op);

#endif
