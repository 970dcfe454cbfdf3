/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/traced_files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/threads.h"
#include "symbols/languages/language.h"

/*
 * The wait for a file is short, because the rings fill meanwhile. Once MOST_STUCK threads are
 * stuck, no other file is tried.
 */
#define READ_TIMEOUT_NS 500000000
#define MOST_STUCK 16

#define TIDY_NS 1000000000
#define MANY_BINARIES 256

/*
 * In rounds of tidying. A file that has been idle this long expires, and the programs must name it
 * again. It is freed only after a grace period, because a sample may use it for a second after they
 * last named it.
 */
#define IDLE_ROUNDS 600
#define IDLE_ROUNDS_IF_MANY 3
#define GRACE_ROUNDS 3

struct known_binary {
	struct tables *tables;
	uint32_t number;
	char *path;
	uint32_t pid;
	uint64_t inode;

	pthread_t reader;
	bool is_being_read, reads_all;
	struct binary *file;	      /* NULL until it is read, and if it cannot be */
	struct binary *first_reading; /* if `file` is the second; a sample may still use it */

	bool is_in_trace; /* with its build id */
	unsigned idle_rounds, expired_rounds;
};

static struct binary *open_if_same(const struct known_binary *known, const char *path)
{
	struct error unread = { 0 };
	struct stat status;

	return !stat(path, &status) && status.st_ino == known->inode
		       ? binary_open(path, path, &unread)
		       : NULL;
}

/* It may be in a container, or have been replaced since the process mapped it. */
static void *read_file(void *context)
{
	const struct known_binary *known = context;
	AUTO_FREE char *in_root = xasprintf("/proc/%u/root%s", known->pid, known->path);
	AUTO_FREE char *program = xasprintf("/proc/%u/exe", known->pid);
	AUTO_FREE char *pattern = xasprintf("/proc/%u/map_files/*", known->pid);
	struct binary *file = open_if_same(known, known->path) ?: open_if_same(known, in_root)
					      ?: open_if_same(known, program);
	glob_t mapped = { 0 };

	if (!file)
		glob(pattern, GLOB_NOSORT, NULL, &mapped);
	for (size_t i = 0; !file && i < mapped.gl_pathc; i++)
		file = open_if_same(known, mapped.gl_pathv[i]);
	globfree(&mapped);
	if (file)
		binary_keep_only_frames(file, known->reads_all);
	return file;
}

/* The programs must not see a layout that is half written. */
static void publish_runtime(const struct known_binary *known)
{
	struct runtime_layout *slot =
		&known->tables->runtime_files[known->number % RUNTIME_FILE_SLOTS];

	if (!known->file || !known->file->runtime || slot->binary == known->number)
		return;
	__atomic_store_n(&slot->binary, 0, __ATOMIC_SEQ_CST);
	*slot = known->file->runtime->layout;
	__atomic_store_n(&slot->binary, known->number, __ATOMIC_SEQ_CST);
}

static void end_reading(struct known_binary *known, struct binary *file)
{
	known->is_being_read = false;
	if (file && known->file && memcmp(file->id, known->file->id, sizeof(file->id)) != 0) {
		binary_close(file);
		return;
	}
	if (!file)
		return;
	known->first_reading = known->file;
	known->file = file;
	publish_runtime(known);
}

static bool is_being_read(struct known_binary *known)
{
	void *file;

	if (known->is_being_read && !pthread_tryjoin_np(known->reader, &file))
		end_reading(known, file);
	return known->is_being_read;
}

static void begin_reading(struct traced_files *files, struct known_binary *known)
{
	size_t stuck = 0;
	void *file;

	map_for_each(slot, &files->by_number)
		stuck += is_being_read(slot->value);
	known->is_being_read = stuck < MOST_STUCK && thread_start(&known->reader, read_file, known);
	if (known->is_being_read &&
	    thread_join_within(known->reader, READ_TIMEOUT_NS / (1 + stuck * stuck), &file))
		end_reading(known, file);
}

/* Finds it or adds it, and notes that it is in use. */
static struct known_binary *touch(struct traced_files *files, uint32_t number)
{
	struct known_binary *known = map_get(&files->by_number, number);

	if (!known)
		map_put(&files->by_number, number, known = NEW(struct known_binary));
	known->tables = files->programs->tables;
	known->number = number;
	known->idle_rounds = known->expired_rounds = 0;
	return known;
}

void traced_files_load(struct traced_files *files, const struct lket_binary *record)
{
	const char *path = (const char *)(record + 1) + LKET_BUILD_ID_SIZE + 2 * sizeof(uint16_t);
	struct known_binary *known = touch(files, record->binary);

	if (is_being_read(known) || known->file)
		return;
	free(known->path);
	known->path =
		xstrndup(path, (size_t)((const char *)record + record->header.total_size - path));
	known->pid = record->pid;
	known->inode = record->inode;
	begin_reading(files, known);
}

void traced_files_fill_build_id(struct traced_files *files, struct lket_binary *record)
{
	traced_files_load(files, record);
	struct known_binary *known = map_get(&files->by_number, record->binary);

	known->is_in_trace = known->file;
	if (known->file)
		memcpy((char *)(record + 1) + sizeof(uint16_t), known->file->id,
		       LKET_BUILD_ID_SIZE);
}

bool traced_files_contain(const struct traced_files *files, uint32_t number)
{
	return map_get(&files->by_number, number);
}

struct binary *traced_files_use(struct traced_files *files, uint32_t number)
{
	struct known_binary *known = touch(files, number);

	is_being_read(known);
	publish_runtime(known);
	return known->file;
}

void traced_files_read_all(struct traced_files *files, uint32_t number)
{
	struct known_binary *known = touch(files, number);

	if (!known->file || known->reads_all || is_being_read(known))
		return;
	known->reads_all = true;
	begin_reading(files, known);
}

/* An entry that a thread is still reading is leaked, since that thread uses it. */
static void destroy(void *context)
{
	struct known_binary *known = context;

	if (is_being_read(known))
		return;
	binary_close(known->file);
	binary_close(known->first_reading);
	free(known->path);
	free(known);
}

static bool keep_unless_expired(void *value, void *life)
{
	struct known_binary *known = value;
	__u32 *named = &known->tables->named_binaries[known->number % SMALL_SLOTS];

	if (!is_being_read(known)) {
		known->expired_rounds += ++known->idle_rounds > *(unsigned *)life;
		if (*named == known->number && (known->expired_rounds || !known->is_in_trace))
			*named = 0;
	}
	if (known->expired_rounds <= GRACE_ROUNDS)
		return true;
	destroy(known);
	return false;
}

void traced_files_tidy(struct traced_files *files, uint64_t now)
{
	unsigned life = files->by_number.count > MANY_BINARIES ? IDLE_ROUNDS_IF_MANY : IDLE_ROUNDS;

	if (now - files->tidied_at < TIDY_NS)
		return;
	files->tidied_at = now;
	map_filter(&files->by_number, keep_unless_expired, &life);
}

void traced_files_free(struct traced_files *files)
{
	map_free(&files->by_number, destroy);
}
