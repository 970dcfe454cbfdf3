/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/lookahead.h"

#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>

#include "reader/worker.h"

#define RECORDS_BEFORE_THREAD 20000
#define BATCHES 6
#define BATCH_SIZE (1 << 20)
#define PREFETCH_DISTANCE 1024
#define ALIGNED(size) (((size) + alignof(uint64_t) - 1) / alignof(uint64_t) * alignof(uint64_t))

/* Its record or its gap follows, and then its values and what was prepared. */
struct entry {
	struct upcoming upcoming;
	size_t size;
};

/* With room to read a little past its end. */
#define LARGEST_ENTRY                                                                              \
	(sizeof(struct entry) + UINT16_MAX + 128 + LARGEST_PREPARATION +                           \
	 MAX_VALUES * sizeof(struct value))

struct batch {
	struct lookahead *lookahead;
	char *entries, *end;
	struct preparer preparer; /* zeroed if the worker is falling behind */
	string_list warnings;	  /* came with its last entry, or in place of one */
	const char *warns_at;
	bool is_last;
	double fraction_read;
};

struct lookahead {
	/* These belong to the consuming thread. */
	char *at, *end;
	const char *warns_at;
	string_list *warnings;
	struct error *error;
	uint64_t records, batches_taken;
	bool may_start;
	struct batch *current; /* NULL until the thread runs */
	struct upcoming upcoming;
	struct preparer preparer;
	struct worker worker;

	/* These belong to the worker while it runs. */
	char padding[128]; /* so that they share no cache line with those above */
	struct inputs *inputs;
	struct merge *merge;
	struct merged merged;
	struct error merge_error;
	bool is_over;

	struct batch batches[BATCHES];
	const struct event_type *frozen_types[1 << 16];
};

static void move_warnings(string_list *to, string_list *from)
{
	vector_for_each(warning, from)
		vector_push(to, *warning);
	from->count = 0;
}

/* Returns the end of the entry. */
static char *put_entry(const struct lookahead *lookahead, struct preparer preparer, char *at)
{
	const struct merged *merged = &lookahead->merged;
	struct entry *entry = (void *)at;

	entry->upcoming = (struct upcoming){ merged->time, .cpu = merged->cpu };
	at += sizeof(*entry);
	if (!merged->record) {
		entry->upcoming.gap = memcpy(at, &merged->gap, sizeof(merged->gap));
		at += sizeof(merged->gap);
	} else {
		const struct event_type *type =
			__atomic_load_n(&lookahead->frozen_types[(uint16_t)merged->record->stamp],
					__ATOMIC_ACQUIRE);

		entry->upcoming.record = memcpy(at, merged->record, merged->record->total_size);
		at += ALIGNED(merged->record->total_size);
		if (type &&
		    event_type_decode(type, entry->upcoming.record, (void *)at) == DECODED) {
			entry->upcoming.values = (void *)at;
			at += type->fields.count * sizeof(struct value);
			char *end = preparer.run ? preparer.run(preparer.context, type,
								&entry->upcoming, at)
						 : NULL;

			entry->upcoming.prepared = end ? at : NULL;
			at += end ? ALIGNED((size_t)(end - at)) : 0;
		}
	}
	entry->size = (size_t)(at - (char *)entry);
	return at;
}

static void fill(void *argument, struct error *unused)
{
	struct batch *batch = argument;
	struct lookahead *lookahead = batch->lookahead;
	string_list *warnings = inputs_warnings(lookahead->inputs);
	char *at = batch->entries, *last = at;

	while (!lookahead->is_over && !warnings->count && at < batch->entries + BATCH_SIZE) {
		last = at;
		if (merge_next(lookahead->merge, &lookahead->merged))
			at = put_entry(lookahead, batch->preparer, at);
		else
			lookahead->is_over = true;
	}
	batch->end = at;
	batch->warns_at = warnings->count ? last : NULL;
	move_warnings(&batch->warnings, warnings);
	batch->is_last = lookahead->is_over;
	batch->fraction_read = inputs_fraction_read(lookahead->inputs);
}

static void take_batch(struct lookahead *lookahead)
{
	if (lookahead->current) {
		bool is_ahead = worker_jobs_left(&lookahead->worker) < BATCHES - 2;

		lookahead->current->preparer =
			is_ahead ? lookahead->preparer : (struct preparer){ 0 };
		worker_give(&lookahead->worker, fill, lookahead->current, lookahead->error);
	}
	worker_wait_for_fewer(&lookahead->worker, BATCHES, lookahead->error);
	lookahead->current = &lookahead->batches[lookahead->batches_taken++ % BATCHES];
	lookahead->at = lookahead->current->entries;
	lookahead->end = lookahead->current->end;
	lookahead->warns_at = lookahead->current->warns_at;
}

static void start_thread(struct lookahead *lookahead)
{
	for (size_t i = 0; i < BATCHES; i++) {
		lookahead->batches[i] =
			(struct batch){ lookahead, xrealloc(NULL, BATCH_SIZE + LARGEST_ENTRY) };
		worker_give(&lookahead->worker, fill, &lookahead->batches[i], lookahead->error);
	}
	take_batch(lookahead);
}

static const struct upcoming *read_directly(struct lookahead *lookahead)
{
	struct merged *merged = &lookahead->merged;
	bool has_more = merge_next(lookahead->merge, merged);

	move_warnings(lookahead->warnings, inputs_warnings(lookahead->inputs));
	if (!has_more) {
		error_pass(lookahead->error, &lookahead->merge_error);
		return NULL;
	}
	lookahead->upcoming =
		(struct upcoming){ merged->time, merged->record, &merged->gap, .cpu = merged->cpu };
	return &lookahead->upcoming;
}

/* Returns whether there is another entry. */
static bool move_on(struct lookahead *lookahead)
{
	while (lookahead->at == lookahead->end) {
		move_warnings(lookahead->warnings, &lookahead->current->warnings);
		if (lookahead->current->is_last) {
			error_pass(lookahead->error, &lookahead->merge_error);
			return false;
		}
		take_batch(lookahead);
	}
	return true;
}

const struct upcoming *lookahead_next(struct lookahead *lookahead)
{
	if (lookahead->at == lookahead->end) {
		if (!lookahead->current &&
		    (!lookahead->may_start || ++lookahead->records < RECORDS_BEFORE_THREAD))
			return read_directly(lookahead);
		if (!lookahead->current)
			start_thread(lookahead);
		if (!move_on(lookahead))
			return NULL;
	}
	const struct entry *entry = (void *)lookahead->at;

	if (lookahead->at == lookahead->warns_at)
		move_warnings(lookahead->warnings, &lookahead->current->warnings);
	lookahead->at += entry->size;
	/* The worker has just written the coming entries, so they are in another CPU's cache. */
	for (size_t line = 0; line < 4; line++)
		__builtin_prefetch(lookahead->at + PREFETCH_DISTANCE + 64 * line);
	return &entry->upcoming;
}

struct lookahead *lookahead_create(struct inputs *inputs, const struct outline *outline,
				   string_list *warnings, struct error *error)
{
	struct lookahead *lookahead = NEW(struct lookahead);
	cpu_set_t cpus;

	lookahead->inputs = inputs;
	lookahead->warnings = warnings;
	lookahead->error = error;
	lookahead->merge = merge_create(inputs, outline, &lookahead->merge_error);
	/* The call fails only if there are more CPUs than the set has room for. */
	lookahead->may_start = !outline->has_pipe &&
			       (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1);
	move_warnings(warnings, inputs_warnings(inputs));
	return lookahead;
}

void lookahead_stop(struct lookahead *lookahead)
{
	worker_wait(&lookahead->worker, lookahead->error);
	worker_end(&lookahead->worker);
}

void lookahead_destroy(struct lookahead *lookahead)
{
	lookahead_stop(lookahead);
	merge_destroy(lookahead->merge);
	for (size_t i = 0; i < BATCHES; i++) {
		free(lookahead->batches[i].entries);
		string_list_free(&lookahead->batches[i].warnings);
	}
	free(lookahead);
}

struct merge *lookahead_merge(const struct lookahead *lookahead)
{
	return lookahead->merge;
}

void lookahead_freeze_type(struct lookahead *lookahead, const struct event_type *type)
{
	__atomic_store_n(&lookahead->frozen_types[type->id], type, __ATOMIC_RELEASE);
}

void lookahead_prepare_with(struct lookahead *lookahead, struct preparer preparer)
{
	lookahead->preparer = preparer;
}

double lookahead_fraction_read(const struct lookahead *lookahead)
{
	return lookahead->current ? lookahead->current->fraction_read
				  : inputs_fraction_read(lookahead->inputs);
}
