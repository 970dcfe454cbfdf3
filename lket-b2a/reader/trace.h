/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace as a series of decoded events in time order. Records that only describe or name things
 * are absorbed into the tables here, which hold for the event that was last read.
 */
#ifndef LKET_TRACE_H
#define LKET_TRACE_H

#include "reader/choices.h"
#include "reader/code.h"
#include "reader/coverage.h"
#include "reader/event.h"
#include "reader/lookahead.h"
#include "reader/objects.h"

#define MAX_DESCRIBED_TYPES 4096

/* With the format's own, which are one group. */
#define MAX_EVENT_TYPES (MAX_DESCRIBED_TYPES + 256)

/* An event that the recorder was asked for and the kernel does not offer. */
struct missing_event {
	char *name, *reason;
};

/* What set off a flight dump. */
struct dump_trigger {
	bool is_known;
	uint8_t kind; /* enum lket_trigger_kind */
	uint32_t tid;
	uint64_t since, until; /* of the slow operation; the latter is 0 if it had not ended */
};

struct trace {
	uint64_t id; /* a part of a recording that lacks its start has one of its own */
	const struct outline *outline;
	uint64_t started, latest;
	uint64_t cut_at; /* from when events may be missing at its end, or 0 */
	bool has_header, has_realtime;
	bool is_original; /* its events only share their names with ours */
	int64_t realtime_offset;
	uint32_t cpus, target; /* 0 if unknown, and for all */
	char *recorder, *host, *kernel, *machine;
	struct dump_trigger trigger;
	struct choices choices;

	VECTOR(struct event_type *) types;
	VECTOR(struct missing_event) missing;
	struct tasks tasks;
	struct objects objects;
	struct code code;

	uint64_t naming; /* changes whenever a name may have */
	uint64_t events;
	uint64_t dropped, skipped; /* by the recorder */
	struct coverage coverage;
	uint64_t repeated_events, repeated_losses; /* of those, the ones that were repeats */
	uint64_t missing_packets, gaps;
	struct period gap_time; /* from the first of those to the end of the last */
	bool has_holes;		/* it says itself that it is damaged */
	uint64_t undescribed, undecodable;
	uint16_t first_undescribed;

	struct lookahead *lookahead;
	struct event_type *by_id[1 << 16];
	struct loss loss;
	uint64_t calls_lost_until; /* calls that were entered before may have returned unseen */
	string_list warnings;
	struct error error;
};

/* Begins the trace that inputs_next_trace() has just outlined. */
struct trace *trace_create(struct inputs *inputs, const struct outline *outline);
void trace_destroy(struct trace *trace);

/* Returns false at the end, or with `trace->error` set. */
bool trace_next(struct trace *trace, struct event *event);

/* After the last event that is wanted. Only from then on may the totals be asked for. */
void trace_stop(struct trace *trace);

static inline const struct merge_totals *trace_totals(const struct trace *trace)
{
	return merge_totals(lookahead_merge(trace->lookahead));
}

const struct event_type *trace_type(const struct trace *trace, const char *name);

static inline bool type_is_control(const struct event_type *type)
{
	return LKET_ID_GROUP(type->id) == LKET_ID_GROUP(LKET_ID_DESCRIBE);
}

/* Whether trace_next() can return events of the type, other than as notes. */
static inline bool type_is_event(const struct event_type *type)
{
	return !type_is_control(type) || type->id == LKET_ID_PRINT || type->id == LKET_ID_MARK ||
	       type->id == LKET_ID_LOSS;
}

/* Whether it has only the calls that blocked. */
static inline bool trace_is_light(const struct trace *trace)
{
	return trace->by_id[LKET_ID_SYSCALL_BLOCKED] && !trace->is_original;
}

static inline double trace_seconds(const struct trace *trace, uint64_t ts)
{
	return (double)(int64_t)(ts - trace->started) / 1e9;
}

/* Once it has been read: whether nothing is cut, damaged, out of order or beyond a limit. */
bool trace_is_whole(const struct trace *trace);

#endif
