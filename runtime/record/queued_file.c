/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/queued_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/files.h"
#include "record/kernel.h"
#include "record/signals.h"

#define CHUNK_SIZE (256 << 10)

/*
 * Others write to the disk too, so its free space is measured again. That is not done at every
 * write, since on NFS it costs a request.
 */
#define MEASURE_EVERY_NS 100000000

struct chunk {
	struct chunk *next;
	struct queued_file *file;
	size_t size;
	bool is_written;
	char bytes[CHUNK_SIZE];
};

static void measure_space_left(struct queued_file *file)
{
	file->measured_at = kernel_now();
	__atomic_store_n(&file->size_limit,
			 file->thread_wrote + trace_output_space_left(&file->output),
			 __ATOMIC_RELEASE);
}

static void publish_failure(struct queued_file *file)
{
	__atomic_store_n(&file->has_failed, error_is_set(&file->failure), __ATOMIC_RELEASE);
}

static void create(void *context)
{
	struct queued_file *file = context;

	if (trace_output_find(&file->output, file->path, &file->failure) &&
	    file->output.place.path &&
	    trace_output_create(&file->output, file->reserve, &file->failure))
		measure_space_left(file);
	publish_failure(file);
}

static void write_chunk(void *context)
{
	struct chunk *chunk = context;
	struct queued_file *file = chunk->file;

	if (!file->has_failed && !write_all(file->output.fd, chunk->bytes, chunk->size))
		error_set(&file->failure, "cannot write %s: %m", file->path);
	publish_failure(file);
	file->thread_wrote += chunk->size;
	if (!file->has_failed && kernel_now() - file->measured_at > MEASURE_EVERY_NS)
		measure_space_left(file);
	__atomic_store_n(&chunk->is_written, true, __ATOMIC_RELEASE);
}

/*
 * Some file systems report a failed write only on close(). A duplicate is closed, because a report
 * may still need the descriptor.
 */
static void finish(void *context)
{
	struct queued_file *file = context;

	if (file->output.fd >= 0 && close(dup(file->output.fd)))
		error_set(&file->failure, "cannot write %s: %m", file->path);
	flock(file->output.fd, LOCK_UN);
	publish_failure(file);
}

static struct queued_file *allocate(struct output_thread *thread, const char *path)
{
	struct queued_file *file = NEW(struct queued_file);

	file->thread = thread;
	file->path = xstrdup(path);
	file->size_limit = INT64_MAX;
	return file;
}

struct queued_file *queued_file_open(struct output_thread *thread, const char *path,
				     uint64_t reserve, struct error *error)
{
	struct queued_file *file = allocate(thread, path);

	file->reserve = reserve;
	output_thread_add(thread, create, file);
	queued_file_wait(file, 0, true, error);
	return file;
}

struct queued_file *queued_file_adopt(struct output_thread *thread, int fd, const char *name)
{
	struct trace_output output;

	if (!trace_output_adopt(&output, fd, name))
		return NULL;
	struct queued_file *file = allocate(thread, name);

	file->output = output;
	measure_space_left(file);
	return file;
}

static void hand_over(struct queued_file *file)
{
	struct chunk *chunk = file->filling;

	if (!chunk)
		return;
	*(file->newest ? &file->newest->next : &file->oldest) = chunk;
	file->newest = chunk;
	file->filling = NULL;
	output_thread_add(file->thread, write_chunk, chunk);
}

static void take_back_written(struct queued_file *file)
{
	for (struct chunk *chunk;
	     (chunk = file->oldest) && __atomic_load_n(&chunk->is_written, __ATOMIC_ACQUIRE);) {
		file->oldest = chunk->next;
		if (chunk == file->newest)
			file->newest = NULL;
		file->written += chunk->size;
		free(file->spare);
		file->spare = chunk;
	}
}

static void begin_chunk(struct queued_file *file)
{
	take_back_written(file);
	struct chunk *chunk = file->filling = file->spare ?: xrealloc(NULL, sizeof(*chunk));

	file->spare = chunk->next = NULL;
	chunk->file = file;
	chunk->size = 0;
	chunk->is_written = false;
}

void queued_file_add(struct queued_file *file, const void *bytes, size_t size)
{
	file->size += size;
	for (size_t part, done = 0; done < size; done += part) {
		if (!file->filling)
			begin_chunk(file);
		struct chunk *chunk = file->filling;

		part = MIN(size - done, CHUNK_SIZE - chunk->size);
		memcpy(chunk->bytes + chunk->size, (const char *)bytes + done, part);
		if ((chunk->size += part) == CHUNK_SIZE)
			hand_over(file);
	}
}

void queued_file_poll(struct queued_file *file, struct error *error)
{
	bool is_stalled = output_thread_is_stalled(file->thread);

	take_back_written(file);
	if (!file->oldest)
		hand_over(file);
	if (__atomic_load_n(&file->has_failed, __ATOMIC_ACQUIRE))
		error_pass(error, &file->failure);
	if (is_stalled && !file->has_told_stall)
		say("warning: writing %s has stalled; its file system may be frozen or hung. "
		    "Events "
		    "wait in memory, and are lost when that is full",
		    file->path);
	file->has_told_stall = is_stalled;
}

bool queued_file_wait(struct queued_file *file, uint64_t most, bool gives_up, struct error *error)
{
	while (!most || file->size - file->written > most) {
		if (!most)
			hand_over(file);
		bool is_idle = output_thread_wait(file->thread);

		queued_file_poll(file, error);
		if (is_idle && !most)
			break;
		if (gives_up && file->has_told_stall)
			return false;
		/* The stuck thread cannot be cancelled, so exit without freeing what it uses. */
		if (file->has_told_stall && signals_end_is_pending()) {
			say("giving up on %s; the trace is cut there", file->path);
			_exit(1);
		}
	}
	return true;
}

void queued_file_end(struct queued_file *file)
{
	hand_over(file);
	output_thread_add(file->thread, finish, file);
}

bool queued_file_copy(const struct queued_file *file, int fd)
{
	for (off_t at = 0; (uint64_t)at < file->written;)
		if (sendfile(fd, file->output.fd, &at, file->written - (uint64_t)at) <= 0)
			return false;
	for (const struct chunk *chunk = file->oldest; chunk; chunk = chunk->next)
		if (!write_all(fd, chunk->bytes, chunk->size))
			return false;
	return true;
}

void queued_file_free(struct queued_file *file)
{
	if (!file)
		return;
	trace_output_free(&file->output);
	free(file->spare);
	free(file->path);
	free(file);
}
