/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An array of small records that only grows. The newest stay in memory. Older ones move to a
 * private temporary file, or are dropped if the spool is a sliding window.
 */
#ifndef LKET_EXPLAIN_SPOOL_H
#define LKET_EXPLAIN_SPOOL_H

#include <stdint.h>

#include "common/message.h"

#define SPOOL_RECORD_SIZE 32
#define SPOOL_CHUNK_RECORDS 32768
#define SPOOL_CHUNKS 32

struct spool {
	uint64_t next_id;	    /* ids begin at 1 */
	uint64_t in_memory;	    /* the id of the oldest record that is */
	char *chunks[SPOOL_CHUNKS]; /* a ring, whose chunks are allocated as they are first needed
				     */
	bool is_sliding;
	int fd; /* -1 until the ring is first full */
	struct cached_page *cache;
	struct error *error;
};

/* A failure to write or read the file lands in `error`, and those records are then lost. */
void spool_init(struct spool *spool, bool is_sliding, struct error *error);
void spool_free(struct spool *spool);

void spool_begin_chunk(struct spool *spool);
const void *spool_read_back(struct spool *spool, uint64_t id);

/* NULL unless the record is in memory, where it may be changed. */
static inline void *spool_in_memory(const struct spool *spool, uint64_t id)
{
	if (id < spool->in_memory)
		return NULL;
	return spool->chunks[id / SPOOL_CHUNK_RECORDS % SPOOL_CHUNKS] +
	       id % SPOOL_CHUNK_RECORDS * SPOOL_RECORD_SIZE;
}

/* Returns the place for the record whose id is `next_id` before the call. */
static inline void *spool_append(struct spool *spool)
{
	if (spool->next_id % SPOOL_CHUNK_RECORDS == 0)
		spool_begin_chunk(spool);
	return spool_in_memory(spool, spool->next_id++);
}

/* NULL if it was dropped. The result is valid until the next call of any of these. */
static inline const void *spool_get(struct spool *spool, uint64_t id)
{
	return id >= spool->in_memory ? spool_in_memory(spool, id) : spool_read_back(spool, id);
}

#endif
