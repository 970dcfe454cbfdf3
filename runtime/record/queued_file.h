/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace's file, whose bytes wait in memory until the output thread has written them. */
#ifndef LKET_QUEUED_FILE_H
#define LKET_QUEUED_FILE_H

#include "common/trace_output.h"
#include "record/output_thread.h"

struct queued_file {
	struct output_thread *thread;
	char *path;
	struct chunk *oldest,
		*newest; /* that the thread has been given, and may not have written */
	struct chunk *filling, *spare;
	uint64_t size, written;
	bool has_told_stall;

	/* The thread's, while it has work. It sets the last two atomically. */
	struct trace_output output;
	uint64_t reserve, thread_wrote, measured_at;
	struct error failure;
	bool has_failed;
	uint64_t size_limit; /* at which the disk would be down to its reserve */
};

/*
 * Has the file created, as trace_output_create() does. Waits for that, unless its file system is
 * stalled. For a pipe or a device it only finds the place.
 */
struct queued_file *queued_file_open(struct output_thread *thread, const char *path,
				     uint64_t reserve, struct error *error);

/* For a file that the shell has opened. NULL if `fd` is anything else. */
struct queued_file *queued_file_adopt(struct output_thread *thread, int fd, const char *name);

void queued_file_add(struct queued_file *file, const void *bytes, size_t size);

/* Passes on what has been added and what has gone wrong, and says so if the output is stalled. */
void queued_file_attend(struct queued_file *file, struct error *error);

/* Waits until no more than `most` bytes are unwritten, and with 0 until the thread is idle. Returns
 * false if it has given up on a stall. */
bool queued_file_wait(struct queued_file *file, uint64_t most, bool gives_up, struct error *error);

/* Nothing is added after this. Wait for it, to learn whether all went well. */
void queued_file_end(struct queued_file *file);

static inline uint64_t queued_file_room(const struct queued_file *file)
{
	uint64_t limit = __atomic_load_n(&file->size_limit, __ATOMIC_ACQUIRE);

	return limit - MIN(limit, file->size);
}

/* Writes all of it to `fd`, from the file and from memory. */
bool queued_file_copy(const struct queued_file *file, int fd);

/* After the wait for its end. It may be NULL. */
void queued_file_free(struct queued_file *file);

#endif
