/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One file or pipe that a trace is written to, plain or through zstd. */
#ifndef LKET_TRACE_FILE_H
#define LKET_TRACE_FILE_H

#include <stdint.h>
#include <sys/uio.h>

#include "common/message.h"

struct trace_file {
	char *name;
	int fd;
	bool has_reader; /* it is a pipe, a socket or a device */
	uint64_t size;
	struct ZSTD_CCtx_s *compressor; /* NULL for a plain file */
	bool has_unflushed;
};

/* Expands %p and %t. */
char *trace_file_name(const char *path, uint32_t pid);

/* Moves a file at `path` aside, for it may be a trace. Returns whether there was one to keep. */
bool trace_file_make_way(const char *path, struct error *error);

/* That file becomes NAME.old if the new trace has started, and else gets its name back. */
void trace_file_settle_earlier(const char *path, bool has_started, bool quietly);

/* "-" is standard output. A file must be new, is private, and belongs to whoever ran sudo. */
bool trace_file_open(struct trace_file *file, const char *path, bool compressed,
		     struct error *error);

/* These do nothing once `*error` is set. */
void trace_file_write(struct trace_file *file, struct iovec pieces[], size_t count,
		      struct error *error);

/* Makes all that was written so far readable, should the file be cut after it. */
void trace_file_flush(struct trace_file *file, struct error *error);

/* It can follow a failed open, or none. */
void trace_file_close(struct trace_file *file, struct error *error);

#endif
