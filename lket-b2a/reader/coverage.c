/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/coverage.h"

#include <stdlib.h>

#include "format/framing.h"

static bool is_before(struct place a, struct place b)
{
	return a.ts < b.ts || (a.ts == b.ts && a.nth < b.nth);
}

bool runs_contain(const run_list *runs, const struct run *inner)
{
	/* The count differs if one reading had to skip records that it could not decode. */
	vector_for_each(run, runs)
		if (run->cpu == inner->cpu && !is_before(inner->first, run->first) &&
		    !is_before(run->last, inner->last) && run->events >= inner->events)
			return true;
	return false;
}

bool runs_overlap(const run_list *runs, const struct run *other)
{
	vector_for_each(run, runs)
		if (run->cpu == other->cpu && !is_before(other->last, run->first) &&
		    !is_before(run->last, other->first))
			return true;
	return false;
}

/* LKET_NO_CPU wraps round to 0. */
static uint32_t index_of(uint32_t cpu)
{
	return cpu + 1;
}

static struct stream_coverage *stream_of(struct coverage *coverage, uint32_t cpu)
{
	while (coverage->streams.count <= index_of(cpu))
		vector_push(&coverage->streams,
			    (struct stream_coverage){ .latest.nth = UINT64_MAX });
	return &coverage->streams.items[index_of(cpu)];
}

static int by_first(const void *a, const void *b)
{
	const struct run *x = a, *y = b;

	return is_before(y->first, x->first) - is_before(x->first, y->first);
}

void holdings_free(struct holdings *holdings)
{
	free(holdings->runs.items);
	free(holdings->periods.items);
}

void coverage_set_known(struct coverage *coverage, const struct holdings *held)
{
	coverage->held = held->runs.count ? held : NULL;
	vector_for_each(run, &held->runs) {
		if (index_of(run->cpu) > LKET_MAX_CPUS)
			continue;
		struct stream_coverage *stream = stream_of(coverage, run->cpu);

		vector_push(&stream->known, *run);
	}
	vector_for_each(stream, &coverage->streams)
		vector_sort(&stream->known, by_first);
}

static bool is_known(struct stream_coverage *stream)
{
	for (; stream->next_known < stream->known.count; stream->next_known++) {
		const struct run *run = &stream->known.items[stream->next_known];

		if (!is_before(run->last, stream->latest))
			return !is_before(stream->latest, run->first);
		/* End the current added run, so that it does not span a known one. */
		stream->is_adding = false;
	}
	return false;
}

bool coverage_add_slowly(struct coverage *coverage, uint32_t cpu, uint64_t ts, bool counted)
{
	struct stream_coverage *stream = stream_of(coverage, cpu);

	/* An event that goes back in time takes the time of the one before. */
	if (ts > stream->latest.ts)
		stream->latest = (struct place){ ts };
	else
		stream->latest.nth++;
	if (is_known(stream))
		return stream->is_adding = false;
	if (!stream->is_adding)
		vector_push(&stream->added, (struct run){ cpu, stream->latest });
	struct run *run = &stream->added.items[stream->added.count - 1];

	run->last = stream->latest;
	run->events += counted;
	return stream->is_adding = true;
}

void coverage_break(struct coverage *coverage, uint32_t cpu)
{
	stream_of(coverage, cpu)->is_adding = false;
}

bool coverage_was_new(const struct coverage *coverage, uint32_t cpu, uint64_t ts)
{
	if (index_of(cpu) >= coverage->streams.count)
		return false;
	const run_list *added = &coverage->streams.items[index_of(cpu)].added;

	for (size_t i = added->count; i--;)
		if (added->items[i].first.ts <= ts)
			return ts <= added->items[i].last.ts;
	return false;
}

bool coverage_was_paired(const struct coverage *coverage, uint64_t start, uint64_t end)
{
	vector_for_each(period, &coverage->held->periods)
		if (start >= period->since && end <= period->until)
			return true;
	return false;
}

void coverage_list(const struct coverage *coverage, run_list *runs)
{
	vector_for_each(stream, &coverage->streams)
		vector_for_each(run, &stream->added)
			vector_push(runs, *run);
}

void coverage_free(struct coverage *coverage)
{
	vector_for_each(stream, &coverage->streams) {
		free(stream->known.items);
		free(stream->added.items);
	}
	free(coverage->streams.items);
}
