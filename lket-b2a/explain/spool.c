/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

#define RECORDS_IN_PAGE 128
#define PAGES_CACHED 1024

struct cached_page {
	uint64_t number; /* from 1 */
	char bytes[RECORDS_IN_PAGE * SPOOL_RECORD_SIZE];
};

void spool_init(struct spool *spool, bool is_sliding, struct error *error)
{
	*spool = (struct spool){ .next_id = 1,
				 .chunks = { xcalloc(SPOOL_CHUNK_RECORDS, SPOOL_RECORD_SIZE) },
				 .is_sliding = is_sliding,
				 .fd = -1,
				 .error = error };
}

void spool_free(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->cache);
	for (size_t i = 0; i < SPOOL_CHUNKS; i++)
		free(spool->chunks[i]);
}

static void give_up_file(struct spool *spool, const char *verb)
{
	error_set(spool->error,
		  "cannot %s a temporary file in %s: %m; set TMPDIR to another folder", verb,
		  temporary_folder());
	spool->is_sliding = true;
}

void spool_begin_chunk(struct spool *spool)
{
	char **chunk = &spool->chunks[spool->next_id / SPOOL_CHUNK_RECORDS % SPOOL_CHUNKS];

	if (!*chunk) {
		*chunk = xcalloc(SPOOL_CHUNK_RECORDS, SPOOL_RECORD_SIZE);
		return;
	}
	if (!spool->is_sliding && spool->fd < 0) {
		spool->fd = temporary_file(spool->error);
		spool->is_sliding = spool->fd < 0;
		spool->cache = xcalloc(PAGES_CACHED, sizeof(*spool->cache));
	}
	if (!spool->is_sliding &&
	    !write_all(spool->fd, *chunk, (size_t)SPOOL_CHUNK_RECORDS * SPOOL_RECORD_SIZE))
		give_up_file(spool, "write");
	spool->in_memory += SPOOL_CHUNK_RECORDS;
}

const void *spool_read_back(struct spool *spool, uint64_t id)
{
	if (spool->is_sliding)
		return NULL;
	uint64_t number = id / RECORDS_IN_PAGE;
	struct cached_page *page = &spool->cache[number % PAGES_CACHED];

	if (page->number != number + 1) {
		errno = EIO;
		if (pread(spool->fd, page->bytes, sizeof(page->bytes),
			  (off_t)(number * sizeof(page->bytes))) != sizeof(page->bytes)) {
			give_up_file(spool, "read");
			return NULL;
		}
		page->number = number + 1;
	}
	return page->bytes + id % RECORDS_IN_PAGE * SPOOL_RECORD_SIZE;
}
