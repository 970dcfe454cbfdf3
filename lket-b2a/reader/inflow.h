/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of an input, with gzip or zstd undone if its first bytes ask for that. */
#ifndef LKET_INFLOW_H
#define LKET_INFLOW_H

#include <stdint.h>
#include <sys/types.h>

#include "common/message.h"

struct unpacker;

struct inflow {
	int fd;
	bool has_ended;
	uint64_t bytes_read, bytes_given;
	struct unpacker *unpacker; /* NULL unless it is compressed */
	const char *fault;	   /* why it ended early, if it did */
	bool is_refused;	   /* and that is more than a cut or damage */

	/* Called before a read that would block. */
	void (*on_idle)(void *context);
	void *idle_context;
};

/* `room` is at least 32 KiB the first time. Returns 0 at the end, and -1 with errno set. */
ssize_t inflow_read(struct inflow *inflow, char *to, size_t room);
void inflow_close(struct inflow *inflow);

#endif
