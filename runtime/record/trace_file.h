/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One file or pipe that a trace is written to, plain or through zstd. */
#ifndef LKET_TRACE_FILE_H
#define LKET_TRACE_FILE_H

#include <sys/uio.h>

#include "record/queued_file.h"

/* What the files of one recording have in common. */
struct file_settings {
	struct output_thread *thread;
	bool compresses;
	bool tells_of_stalled_reader;
	uint64_t reserve; /* 0 until a file has been created */
};

struct trace_file {
	char *name;
	struct queued_file *queue; /* NULL for a pipe, a socket or a device */
	int fd;			   /* used only if there is no queue */
	bool tells_of_stalled_reader;
	uint64_t size;
	struct ZSTD_CCtx_s *compressor; /* NULL for a plain file */
	bool has_unflushed, has_ended;
};

/* Expands %p and %t. */
char *trace_file_name(const char *path, uint32_t pid);

/* "-" is standard output. */
bool trace_file_open(struct trace_file *file, const char *path, struct file_settings *settings,
		     struct error *error);

/* These do nothing once `*error` is set. */
void trace_file_write(struct trace_file *file, struct iovec pieces[], size_t count,
		      struct error *error);
/* Makes all that was written so far readable, should the file be cut after it. */
void trace_file_flush(struct trace_file *file, struct error *error);

/* How much more it may take before its disk is down to the reserve. */
static inline uint64_t trace_file_space_left(const struct trace_file *file)
{
	return file->queue ? queued_file_space_left(file->queue) : INT64_MAX;
}

/* Completes it, and waits for that. Returns false if it has given up on a stalled file system. */
bool trace_file_end(struct trace_file *file, bool gives_up, struct error *error);

/* Completes it too. It can follow a failed open, or none. */
void trace_file_close(struct trace_file *file, struct error *error);

#endif
