/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/sample.h"

/* In units of about 20 bytes of the page: one for a step, and a few for the rest of an item. */
#define ROOM_OF_ITEM 3
#define ROOM_FOR_OPERATIONS 120000
#define ROOM_FOR_OTHERS 30000

static void destroy_operation(void *kept)
{
	kept_operation_destroy(kept);
}

static void destroy_transfer(void *kept)
{
	text_release(((struct kept_transfer *)kept)->path);
	free(kept);
}

static struct stratum *stratum_for(struct pool *pool, uint64_t ns, const struct identity *task)
{
	return &pool->strata[(size_t)octave_of(ns) * STRATA_IN_OCTAVE +
			     (lket_mix_bytes(0, task->comm, COMM_SIZE) >> 32) % STRATA_IN_OCTAVE];
}

static bool stays(const struct stratum *stratum, uint64_t lot)
{
	return lot <= UINT64_MAX >> stratum->halvings;
}

/* The lots look random, but are the same in every run. Returns 0 if the item is not wanted. */
static uint64_t draw(struct pool *pool, struct stratum *stratum)
{
	uint64_t lot = lket_mix(lket_mix(lket_mix(0, ++pool->seen), 1), 2) | 1;

	stratum->seen++;
	return stays(stratum, lot) ? lot : 0;
}

/* Returns false if no stratum can spare an item. */
static bool halve_fullest(struct pool *pool, void (*destroy)(void *))
{
	struct stratum *fullest = NULL;
	size_t kept = 0;

	for (struct stratum *other = pool->strata; other < pool->strata + ARRAY_SIZE(pool->strata);
	     other++)
		if (other->drawn.count > 1 && other->halvings < 63 &&
		    (!fullest || other->room > fullest->room))
			fullest = other;
	if (!fullest)
		return false;
	fullest->halvings++;
	vector_for_each(drawn, &fullest->drawn) {
		/* One has to stay, to stand for the rest. */
		if (stays(fullest, drawn->lot) ||
		    (!kept && drawn == fullest->drawn.items + fullest->drawn.count - 1)) {
			fullest->drawn.items[kept++] = *drawn;
			continue;
		}
		fullest->room -= drawn->room;
		pool->room -= drawn->room;
		destroy(drawn->item);
	}
	fullest->drawn.count = kept;
	return true;
}

static void keep(struct pool *pool, struct stratum *stratum, struct drawn drawn, size_t limit,
		 void (*destroy)(void *))
{
	vector_push(&stratum->drawn, drawn);
	stratum->room += drawn.room;
	pool->room += drawn.room;
	while (pool->room > limit && halve_fullest(pool, destroy))
		;
}

void sample_add_operation(struct sample *sample, const struct operation *operation, uint64_t ns)
{
	bool is_span = operation->kind == OPERATION_SPAN;
	struct pool *pool = is_span ? &sample->spans : &sample->operations;
	struct stratum *stratum = stratum_for(pool, ns, &operation->task);
	uint64_t lot = draw(pool, stratum);

	if (lot)
		keep(pool, stratum,
		     (struct drawn){ lot, ROOM_OF_ITEM + operation->step_count,
				     keep_operation(operation, ns) },
		     is_span ? ROOM_FOR_OTHERS : ROOM_FOR_OPERATIONS, destroy_operation);
}

void sample_add_transfer(struct sample *sample, const struct transfer *transfer,
			 const struct identity *owner, bool is_request)
{
	uint64_t ns = transfer->end - transfer->start;
	struct stratum *stratum = stratum_for(&sample->transfers, ns, owner);
	uint64_t lot = draw(&sample->transfers, stratum);

	if (!lot)
		return;
	struct kept_transfer *kept = NEW(struct kept_transfer);

	*kept = (struct kept_transfer){ transfer->start,  ns,
					transfer->device, transfer->bytes,
					transfer->op,	  is_request,
					*owner,		  text_hold(transfer->path) };
	keep(&sample->transfers, stratum, (struct drawn){ lot, ROOM_OF_ITEM - 1, kept },
	     ROOM_FOR_OTHERS, destroy_transfer);
}

uint64_t pool_whole_from(const struct pool *pool)
{
	for (size_t i = ARRAY_SIZE(pool->strata); i--;)
		if (pool->strata[i].drawn.count < pool->strata[i].seen)
			return 2ull << i / STRATA_IN_OCTAVE;
	return 0;
}

static void pool_free(struct pool *pool, void (*destroy)(void *))
{
	for (size_t i = 0; i < ARRAY_SIZE(pool->strata); i++) {
		vector_for_each(drawn, &pool->strata[i].drawn)
			destroy(drawn->item);
		free(pool->strata[i].drawn.items);
	}
}

void sample_destroy(struct sample *sample)
{
	if (!sample)
		return;
	pool_free(&sample->operations, destroy_operation);
	pool_free(&sample->spans, destroy_operation);
	pool_free(&sample->transfers, destroy_transfer);
	free(sample);
}
