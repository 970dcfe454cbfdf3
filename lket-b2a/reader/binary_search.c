/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/binary_search.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/threads.h"

#define FIRST_TIMEOUT_NS 2000000000ull
#define SHORTEST_TIMEOUT_NS 200000000ull

/* It has copies of all that it needs, since its thread may outlast the caller. */
struct search {
	char *path;
	uint8_t id[LKET_BUILD_ID_SIZE];
	string_list folders;
};

static void *find(void *context)
{
	struct search *search = context;
	struct binary *binary = binary_find(search->path, search->id, &search->folders);

	if (binary)
		binary_read_all(binary);
	string_list_free(&search->folders);
	free(search->path);
	free(search);
	return binary;
}

static uint64_t cpu_time_of(pthread_t thread)
{
	struct timespec run = { 0 };
	clockid_t clock;

	if (!pthread_getcpuclockid(thread, &clock))
		clock_gettime(clock, &run);
	return (uint64_t)run.tv_sec * 1000000000 + (uint64_t)run.tv_nsec;
}

struct binary *binary_find_with_timeout(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
					const string_list *folders, size_t earlier_timeouts,
					bool *timed_out)
{
	uint64_t timeout = MAX(FIRST_TIMEOUT_NS / (1 + earlier_timeouts), SHORTEST_TIMEOUT_NS);
	struct search *search = NEW(struct search);
	void *binary = NULL;
	pthread_t thread;

	search->path = xstrdup(path);
	memcpy(search->id, id, sizeof(search->id));
	for (size_t i = 0; folders && i < folders->count; i++)
		vector_push(&search->folders, xstrdup(folders->items[i]));
	if (!thread_start(&thread, find, search))
		return find(search);
	for (uint64_t run = 0; !thread_join_within(thread, timeout, &binary);) {
		uint64_t before = run;

		run = cpu_time_of(thread);
		if (run && run == before) {
			pthread_detach(thread);
			*timed_out = true;
			return NULL;
		}
	}
	return binary;
}
