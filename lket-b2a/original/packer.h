/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes records as the packets of a version 2 trace. */
#ifndef LKET_PACKER_H
#define LKET_PACKER_H

#include <stdint.h>

#include "common/buffer.h"
#include "format/generated/events.h"

#define PACKER_CPUS 256

struct packer_stream {
	struct buffer payload;
	uint64_t sequence, begin;
};

struct packer {
	enum lket_context context; /* of all its records */
	int fd;
	int write_error;
	uint64_t trace;
	uint64_t skew; /* the most by which a record is older than one before it */
	uint64_t latest, horizon;
	size_t waiting;
	struct packer_stream streams[PACKER_CPUS + 1]; /* the last is the recorder's own */
};

/* `body` has the own fields in its first `own_size` bytes, then the added ones. It is emptied. */
void packer_add(struct packer *packer, uint32_t cpu, uint64_t ts, uint16_t id, uint32_t tid,
		struct buffer *body, size_t own_size);

/* Ends the trace, and frees the streams. */
void packer_finish(struct packer *packer);

#endif
