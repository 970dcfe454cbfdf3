/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/languages/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/timed_io.h"
#include "symbols/languages/jit_map.h"

#define PAGE 4096
#define CACHED_PAGES 64

/* This bounds the time that one sample takes, whatever the process's memory holds. */
#define MOST_PAGES_IN_SAMPLE 2048

/* Pages of the process, for the length of one sample. */
static struct {
	uint64_t sample_number, pages_read;
	struct cached_page {
		uint64_t sample_number, address;
		bool is_readable;
		uint8_t bytes[PAGE];
	} pages[CACHED_PAGES];
} cache;

struct target *target_create(struct frame_names *names)
{
	struct target *target = NEW(struct target);

	*target = (struct target){ names, .memory = -1 };
	return target;
}

void target_destroy(void *context)
{
	struct target *target = context;

	jit_map_destroy(target);
	if (target->state)
		target->runtime.language->free_state(target->state);
	timed_close(target->memory);
	free(target);
}

void target_begin_sample(struct target *target, const struct stack_sample *sample, uint64_t time)
{
	target->sample = sample;
	target->is = sample->process;
	target->time = time;
	target->copy_hint = target->idle_rounds = 0;
	cache.sample_number++;
	cache.pages_read = 0;
}

/* The main thread may have exited, and the sampled one may have too. */
int target_open(struct target *target, const char *folder, const char *path, struct stat *status)
{
	uint32_t ids[] = { target->is.tid, target->is.pid };
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(ids) && fd < 0 && ids[i] && !target->is_stuck; i++) {
		AUTO_FREE char *root = xasprintf("/proc/%u/%s", ids[i], folder);

		fd = timed_open(root, path, status);
		target->is_stuck = fd < 0 && errno == ETIMEDOUT;
	}
	return fd;
}

ssize_t target_read_file(struct target *target, int fd, void *to, size_t size, uint64_t offset)
{
	if (fd < 0 || target->is_stuck)
		return -1;
	ssize_t got = timed_read(fd, to, size, offset);

	target->is_stuck = got < 0 && errno == ETIMEDOUT;
	return got;
}

/* They are read in much the order in which they were copied, so the search goes on from the last.
 */
bool target_read_copy(struct target *target, uint64_t address, void *to, size_t size)
{
	const struct heap_copy *heap = &target->sample->heap;
	size_t count = MIN(heap->count, HEAP_PARTS);

	for (size_t i = 0; i < count; i++) {
		size_t index = (target->copy_hint + i) % count;
		const struct heap_part *part = &heap->parts[index];
		uint64_t within = address - part->address;

		if (within > part->size || size > part->size - within ||
		    (uint64_t)part->offset + part->size > sizeof(heap->bytes))
			continue;
		memcpy(to, heap->bytes + part->offset + within, size);
		target->copy_hint = index;
		return true;
	}
	return false;
}

/* The descriptor stays with the program's memory, whatever becomes of the pid. */
static const uint8_t *page_at(struct target *target, uint64_t address)
{
	struct cached_page *page = &cache.pages[address / PAGE % CACHED_PAGES];

	if (!target->was_opened)
		target->memory = target_open(target, "", "mem", &(struct stat){ 0 });
	target->was_opened = true;
	if (page->sample_number != cache.sample_number || page->address != address) {
		page->sample_number = cache.sample_number;
		page->address = address;
		page->is_readable = address && cache.pages_read++ < MOST_PAGES_IN_SAMPLE &&
				    target_read_file(target, target->memory, page->bytes, PAGE,
						     address) == PAGE;
	}
	return page->is_readable ? page->bytes : NULL;
}

bool target_read(struct target *target, uint64_t address, void *to, size_t size)
{
	if (target_read_copy(target, address, to, size))
		return true;
	for (size_t part; size; address += part, size -= part) {
		const uint8_t *page = page_at(target, address - address % PAGE);

		if (!page)
			return false;
		part = MIN(size, PAGE - address % PAGE);
		to = mempcpy(to, page + address % PAGE, part);
	}
	return true;
}

uint64_t target_number(struct target *target, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return size <= sizeof(number) && target_read(target, address, &number, size) ? number : 0;
}

bool target_string(struct target *target, uint64_t address, char *to, size_t size)
{
	for (size_t at = 0, part; at < size; at += part) {
		part = MIN(size - at, PAGE - (address + at) % PAGE);
		if (!target_read(target, address + at, to + at, part))
			return false;
		if (memchr(to + at, '\0', part))
			return true;
	}
	return false;
}
