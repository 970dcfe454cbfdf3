/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace's file, whose bytes wait in memory until the output thread has written them.
 *
 * The main thread copies bytes into chunks and hands each to the output thread as a job. Creating
 * the file and measuring its disk are done there too, so a hung file system does not block the main
 * thread, which notices the stall and warns of it. The output thread publishes failures and the
 * space left on the disk through atomic variables. The queue has no limit of its own: the caller
 * stops draining the rings when it grows too long.
 */
#ifndef LKET_QUEUED_FILE_H
#define LKET_QUEUED_FILE_H

#include "common/trace_output.h"
#include "record/output_thread.h"

struct queued_file {
	struct output_thread *thread;
	char *path;
	/* The chunks that the thread has been given, and may not have written yet. */
	struct chunk *oldest, *newest;
	struct chunk *filling, *spare;
	uint64_t size, written;
	bool has_told_stall;

	/* These belong to the output thread while it has work. It sets the last two atomically. */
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

/*
 * Call it regularly. Hands pending bytes to the thread if that is idle, passes on its error, and
 * warns if it has stalled.
 */
void queued_file_poll(struct queued_file *file, struct error *error);

/*
 * Waits until no more than `most` bytes are unwritten, or with 0 until the thread is idle. With
 * `gives_up`, returns false if the thread stalls.
 */
bool queued_file_wait(struct queued_file *file, uint64_t most, bool gives_up, struct error *error);

/* Nothing may be added after this. Call queued_file_wait() to learn whether all was written. */
void queued_file_end(struct queued_file *file);

static inline uint64_t queued_file_space_left(const struct queued_file *file)
{
	uint64_t limit = __atomic_load_n(&file->size_limit, __ATOMIC_ACQUIRE);

	return limit - MIN(limit, file->size);
}

/* Writes all of it to `fd`, from the file and from memory. */
bool queued_file_copy(const struct queued_file *file, int fd);

/* After the wait for its end. It may be NULL. */
void queued_file_free(struct queued_file *file);

#endif
