/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/languages/jit_map.h"

#include <stdlib.h>
#include <time.h>

#include "common/buffer.h"
#include "common/timed_io.h"

#define PAGE_SHIFT 12
#define LARGEST_CODE (16 << 20)
#define MOST_KEPT_BYTES (128 << 20)

/* Reading is paid for in units of about a tenth of a microsecond, which come back with time. */
#define MOST_CREDIT 4000000
#define NS_FOR_CREDIT 1000
#define BYTES_FOR_CREDIT 32

#define LONGEST_MAPS (4 << 20)
#define MOST_PENDING 8192
#define PENDING_LIFE_NS 10000000000
#define FIRST_SEARCH_AFTER_NS 1000000
#define SEARCH_EVERY_NS 1000000000

/* A file's times come from a clock that moves only with the timer's ticks. */
#define FILE_TIME_SLACK_NS 20000000

#define DUMP_MAGIC 0x4A695444

enum {
	DUMP_CODE_LOAD = 0,
	DUMP_DEBUG_INFO = 2
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

struct dump_load {
	struct dump_record header;
	uint32_t pid, tid;
	uint64_t vma, start, size, index;
};

struct dump_line {
	uint64_t address;
	uint32_t line, discriminator;
};

typedef VECTOR(struct jit_code *) code_list;

/* A frame whose code may be in the writer's buffer still. */
struct pending_frame {
	uint64_t frame, address, time;
};

struct jit_map {
	int fd;
	bool is_dump;
	bool is_behind; /* the last reading did not reach the end */
	uint64_t searched_at, search_after, read_for, offset;
	int64_t credit;
	uint64_t credited_at;
	uint64_t written_until;	    /* the time of a jitdump's last record */
	struct jit_code next_lines; /* they come just before their code */
	code_list all;
	struct map by_page;
	size_t kept_bytes;
	struct map pending; /* by address */
};

static void code_free(struct jit_code *code)
{
	free(code->name);
	free(code->file);
	free(code->lines.items);
	*code = (struct jit_code){ 0 };
}

static void code_list_destroy(void *list)
{
	free(((code_list *)list)->items);
	free(list);
}

static void forget_code(struct jit_map *map)
{
	vector_for_each(code, &map->all) {
		code_free(*code);
		free(*code);
	}
	map->all.count = map->kept_bytes = 0;
	map_free(&map->by_page, code_list_destroy);
}

/* Later code replaces earlier, so to forget all that came before never gives a wrong name. */
static void add_code(struct jit_map *map, struct jit_code code)
{
	if (map->kept_bytes > MOST_KEPT_BYTES)
		forget_code(map);
	if (!code.size || code.size > LARGEST_CODE || code.start >> 56) {
		code_free(&code);
		return;
	}
	struct jit_code *kept = NEW(struct jit_code);

	*kept = code;
	vector_push(&map->all, kept);
	map->kept_bytes += sizeof(code) + strlen(code.name) + strlen(code.file ?: "") +
			   code.lines.capacity * sizeof(*code.lines.items);
	for (uint64_t page = code.start >> PAGE_SHIFT;
	     page <= (code.start + code.size - 1) >> PAGE_SHIFT; page++) {
		code_list *list = map_get(&map->by_page, page);

		map->kept_bytes += list ? 16 : 256;
		map->credit--;
		if (!list)
			map_put(&map->by_page, page, list = NEW(code_list));
		vector_push(list, kept);
	}
}

/* V8 names the code of a regular expression after its text, which is the program's data. */
static char *name_at(const char *start, const char *end)
{
	if (end - start >= 6 && !memcmp(start, "RegExp", 6))
		return xstrdup("RegExp");
	return xstrndup(start, strnlen(start, MIN((size_t)(end - start),
						  LONGEST_FUNCTION_NAME + LONGEST_FILE_NAME)));
}

/* Both return how many bytes they have dealt with. A line is START SIZE NAME, in hexadecimal. */
static size_t read_map_lines(struct jit_map *map, char *bytes, size_t size)
{
	char *line = bytes;

	for (char *end;
	     map->credit > 0 && (end = memchr(line, '\n', size - (size_t)(line - bytes)));
	     line = end + 1) {
		char *at;

		*end = '\0';
		struct jit_code code = { strtoull(line, &at, 16) };

		code.size = *at == ' ' ? strtoull(at, &at, 16) : 0;
		if (*at != ' ')
			continue;
		code.name = name_at(at + 1, end);
		add_code(map, code);
	}
	return line == bytes && map->credit > 0 && size == LONGEST_TIMED_READ
		       ? size
		       : (size_t)(line - bytes);
}

/* Only the lines of the function's own file are kept, and not those of what is inlined in it. */
static void read_dump_lines(struct jit_code *code, const char *at, const char *end)
{
	struct dump_line line;
	const char *name_end;

	code_free(code);
	if (end - at < 16)
		return;
	memcpy(&code->start, at, sizeof(code->start));
	for (at += 16;
	     end - at > (long)sizeof(line) &&
	     (name_end = memchr(at + sizeof(line), '\0', (size_t)(end - at) - sizeof(line)));
	     at = name_end + 1) {
		const char *file = at + sizeof(line);

		memcpy(&line, at, sizeof(line));
		code->file = code->file ?: name_at(file, end);
		vector_push(&code->lines,
			    (struct jit_line){
				    (uint32_t)(line.address - code->start),
				    *file == '\xFF' || !strcmp(file, code->file) ? line.line : 0 });
	}
}

static void read_dump_code(struct jit_map *map, const char *at, const char *end)
{
	struct dump_load load;

	if (end - at < (long)sizeof(load))
		return;
	memcpy(&load, at, sizeof(load));
	if (map->next_lines.start != load.start)
		code_free(&map->next_lines);
	struct jit_code code = map->next_lines;

	map->next_lines = (struct jit_code){ 0 };
	code.start = load.start;
	code.size = load.size;
	code.time = load.header.time;
	code.name = name_at(at + sizeof(load), end);
	add_code(map, code);
}

/* Of a record that is longer than one read, the beginning is enough. */
static size_t read_dump_records(struct jit_map *map, const char *bytes, size_t size)
{
	struct dump_record record;
	size_t at = 0;

	for (; map->credit > 0 && at + sizeof(record) <= size; at += record.size) {
		memcpy(&record, bytes + at, sizeof(record));
		if (record.size < sizeof(record) ||
		    (at + record.size > size && (at || size < LONGEST_TIMED_READ)))
			break;
		const char *end = bytes + MIN(at + record.size, size);

		map->written_until = record.time;
		if (record.kind == DUMP_CODE_LOAD)
			read_dump_code(map, bytes + at, end);
		else if (record.kind == DUMP_DEBUG_INFO)
			read_dump_lines(&map->next_lines, bytes + at + sizeof(record), end);
	}
	return at;
}

/* Returns whether it has reached the end. */
static bool read_more(struct target *target, struct jit_map *map)
{
	static char bytes[LONGEST_TIMED_READ];
	struct timespec clock;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	uint64_t now = (uint64_t)clock.tv_sec * 1000000000 + (uint64_t)clock.tv_nsec;

	map->credit += (int64_t)((now - map->credited_at) / NS_FOR_CREDIT);
	map->credit = MIN(map->credit, MOST_CREDIT);
	map->credited_at = now;
	while (map->credit > 0) {
		ssize_t got = target_read_file(target, map->fd, bytes, sizeof(bytes), map->offset);
		size_t used = got <= 0	     ? 0
			      : map->is_dump ? read_dump_records(map, bytes, (size_t)got)
					     : read_map_lines(map, bytes, (size_t)got);

		map->offset += used;
		if (map->credit > 0 && (!used || got < (ssize_t)sizeof(bytes)))
			return got >= 0;
		map->credit -= got / BYTES_FOR_CREDIT;
	}
	return false;
}

/* Anyone may write in /tmp, and an earlier process with that pid may have left a file. */
static int keep_if_own(const struct target *target, int fd, const struct stat *status)
{
	struct timespec real, since_boot;

	if (fd < 0)
		return -1;
	clock_gettime(CLOCK_REALTIME, &real);
	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	double written = (double)(status->st_mtim.tv_sec - real.tv_sec + since_boot.tv_sec) * 1e9 +
			 (double)(status->st_mtim.tv_nsec - real.tv_nsec + since_boot.tv_nsec);

	if ((!status->st_uid || status->st_uid == target->is.uid) &&
	    written + FILE_TIME_SLACK_NS >= (double)target->is.started)
		return fd;
	timed_close(fd);
	return -1;
}

static int open_perf_map(struct target *target)
{
	AUTO_FREE char *path = xasprintf("tmp/perf-%u.map", target->is.own_pid);
	struct stat status;
	int fd = target_open(target, "root", path, &status);

	/* The file outlasts the process. */
	if (fd < 0 && target->is.pid == target->is.own_pid && !target->is_stuck)
		fd = timed_open("/", path, &status);
	return keep_if_own(target, fd, &status);
}

/* The writer maps the file, so that perf learns of it. */
static int open_dump(struct target *target, uint64_t *first_record)
{
	AUTO_FREE char *name = xasprintf("/jit-%u.dump\n", target->is.own_pid);
	struct buffer maps = { 0 };
	struct stat status;
	int fd = target_open(target, "", "maps", &status);
	uint32_t header[3] = { 0 };
	ssize_t got;

	while (maps.size < LONGEST_MAPS &&
	       (got = target_read_file(target, fd, buffer_reserve(&maps, LONGEST_TIMED_READ),
				       LONGEST_TIMED_READ, maps.size)) > 0)
		maps.size += (size_t)got;
	timed_close(fd);
	const char *found = maps.size ? memmem(maps.bytes, maps.size, name, strlen(name)) : NULL;
	const char *line = found ? memrchr(maps.bytes, '\n', (size_t)(found - maps.bytes)) : NULL;
	const char *path = found ? strchr(line ?: maps.bytes, '/') : NULL;
	AUTO_FREE char *in_root =
		path ? xasprintf("%.*s", (int)(found + strlen(name) - 1 - path), path) : NULL;

	buffer_free(&maps);
	fd = in_root ? keep_if_own(target, target_open(target, "root", in_root, &status), &status)
		     : -1;
	target_read_file(target, fd, header, sizeof(header), 0);
	if (*header != DUMP_MAGIC) {
		timed_close(fd);
		return -1;
	}
	*first_record = header[2];
	return fd;
}

bool jit_map_exists(struct target *target)
{
	if (!target->jit)
		*(target->jit = NEW(struct jit_map)) = (struct jit_map){ -1 };
	struct jit_map *map = target->jit;

	/* A process may not have made the file yet, so the search is repeated, less and less often.
	 */
	if (map->fd < 0 && target->time >= map->searched_at + map->search_after) {
		map->searched_at = target->time;
		map->search_after =
			MIN(2 * map->search_after + FIRST_SEARCH_AFTER_NS, SEARCH_EVERY_NS);
		map->fd = open_perf_map(target);
		map->is_dump = map->fd < 0;
		if (map->is_dump)
			map->fd = open_dump(target, &map->offset);
	}
	return map->fd >= 0;
}

static const struct jit_code *code_at(const struct jit_map *map, uint64_t address, uint64_t time)
{
	const code_list *list = map_get(&map->by_page, address >> PAGE_SHIFT);

	for (size_t i = list ? list->count : 0; i--;)
		if (address - list->items[i]->start < list->items[i]->size &&
		    list->items[i]->time <= time)
			return list->items[i];
	return NULL;
}

const struct jit_code *jit_map_find(struct target *target, uint64_t address)
{
	if (!jit_map_exists(target) || target->jit->is_dump)
		return NULL;
	if (target->jit->read_for != target->time)
		target->jit->is_behind = !read_more(target, target->jit);
	target->jit->read_for = target->time;
	return target->jit->is_behind ? NULL : code_at(target->jit, address, 0);
}

/* `*text` is for the caller to free. */
static struct source_place source_of(const struct target *target, const struct jit_code *code,
				     uint64_t address, char **text)
{
	const struct language *language = target->runtime.language;
	struct source_place place = { *text = xstrdup(code->name) };
	uint32_t line = 0;

	if (language && language->read_jit_name)
		return language->read_jit_name(*text);
	vector_for_each(it, &code->lines)
		line = it->offset <= address - code->start ? it->line : line;
	place.file = code->file;
	place.line = line;
	return place;
}

uint64_t jit_map_frame(struct target *target, uint64_t address)
{
	if (!jit_map_exists(target))
		return 0;
	const struct jit_code *code = jit_map_find(target, address);
	struct pending_frame *pending = map_get(&target->jit->pending, address);
	AUTO_FREE char *text = NULL;

	if (code)
		return frame_named(target->names, source_of(target, code, address, &text));
	if (pending || target->jit->pending.count == MOST_PENDING)
		return pending ? pending->frame : LKET_FRAME_ANONYMOUS;
	map_put(&target->jit->pending, address, pending = NEW(struct pending_frame));
	*pending = (struct pending_frame){ frame_reserve(target->names), address, target->time };
	return pending->frame;
}

struct catching_up {
	struct target *target;
	bool is_last;
};

/* Names the frame if its code is known by now, and frees it unless that may still come. */
static bool stays_pending(void *value, void *context)
{
	const struct catching_up *round = context;
	const struct jit_map *map = round->target->jit;
	struct pending_frame *it = value;
	bool is_written =
		round->is_last || (map->is_dump ? map->written_until > it->time
						: map->credited_at > it->time + PENDING_LIFE_NS);
	const struct jit_code *code =
		is_written || !map->is_dump ? code_at(map, it->address, it->time) : NULL;
	AUTO_FREE char *text = NULL;

	if (!code && !is_written)
		return true;
	if (code)
		frame_complete(round->target->names, it->frame,
			       source_of(round->target, code, it->address, &text));
	free(it);
	return false;
}

void jit_map_catch_up(struct target *target, bool is_last)
{
	struct jit_map *map = target->jit;

	if (map && map->pending.count && read_more(target, map))
		map_filter(&map->pending, stays_pending, &(struct catching_up){ target, is_last });
}

void jit_map_destroy(struct target *target)
{
	struct jit_map *map = target->jit;

	if (!map)
		return;
	jit_map_catch_up(target, true);
	timed_close(map->fd);
	forget_code(map);
	code_free(&map->next_lines);
	map_free(&map->pending, free);
	free(map->all.items);
	free(map);
}
