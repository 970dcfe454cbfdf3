/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which events of a recording an output already has, so that each goes in only once. That is
 * needed because flight dumps overlap, and so do the files that a cron job loads each time.
 *
 * A stream's events have the same order whatever file they come from, so an event is identified by
 * its CPU, its time, and its rank among those with that time. A set of events is then a list of
 * runs: in one stream, every event from a first to a last. While a trace is read, each event is
 * checked against the runs that the output had, and those that are new extend the runs that it
 * gains.
 */
#ifndef LKET_COVERAGE_H
#define LKET_COVERAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"

/* An event's place in its stream. */
struct place {
	uint64_t ts;
	uint64_t nth; /* how many with the same time come before it */
};

struct run {
	uint32_t cpu;
	struct place first, last;
	uint64_t events;
};

typedef VECTOR(struct run) run_list;

/* Whether one of the runs has all of `inner`, and whether one has any of it. */
bool runs_contain(const run_list *runs, const struct run *inner);
bool runs_overlap(const run_list *runs, const struct run *other);

struct stream_coverage {
	struct place latest;
	run_list known;	   /* what the output had before, in order */
	size_t next_known; /* the first of those that the stream has not passed */
	run_list added;	   /* what it gets from this trace */
	bool is_adding;	   /* the last run of `added` is still being extended */
};

/* The time that one trace covers, to its end or cut. It could pair starts and ends within that. */
struct period {
	uint64_t since, until;
};

/* What an output has of a recording. */
struct holdings {
	run_list runs;
	VECTOR(struct period) periods;
};

void holdings_free(struct holdings *holdings);

/* Follows one trace as it is read. A zeroed one knows nothing. */
struct coverage {
	VECTOR(struct stream_coverage) streams; /* the recorder's own, then by CPU */
	const struct holdings *held;		/* NULL if there is nothing */
};

/* Before the first event. `held` has to last until the trace has ended. */
void coverage_set_known(struct coverage *coverage, const struct holdings *held);

/*
 * Call it for each event in turn. Returns whether the event is new to the output. `counted` is
 * false for a loss record, which does not add to a run's `events`.
 */
bool coverage_add_slowly(struct coverage *coverage, uint32_t cpu, uint64_t ts, bool counted);

static inline bool coverage_add(struct coverage *coverage, uint32_t cpu, uint64_t ts, bool counted)
{
	struct stream_coverage *stream =
		cpu + 1 < coverage->streams.count ? &coverage->streams.items[cpu + 1] : NULL;

	if (!stream || !stream->is_adding || stream->known.count || ts <= stream->latest.ts)
		return coverage_add_slowly(coverage, cpu, ts, counted);
	struct run *run = &stream->added.items[stream->added.count - 1];

	stream->latest = (struct place){ ts };
	run->last = (struct place){ ts };
	run->events += counted;
	return true;
}

/* Events of the stream are missing here. */
void coverage_break(struct coverage *coverage, uint32_t cpu);

/* Whether an event that has been passed was new. */
bool coverage_was_new(const struct coverage *coverage, uint32_t cpu, uint64_t ts);

/*
 * Whether an earlier trace covered all of this interval, so that the output already has what was
 * paired from its two ends.
 */
bool coverage_was_paired(const struct coverage *coverage, uint64_t start, uint64_t end);

/* Appends the runs of all that was new. */
void coverage_list(const struct coverage *coverage, run_list *runs);
void coverage_free(struct coverage *coverage);

#endif
