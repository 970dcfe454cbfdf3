/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace as a series of decoded events in time order. Records that only describe or name things
 * are absorbed into the tables here, which hold for the event that was last read.
 */
#ifndef LKET_TRACE_H
#define LKET_TRACE_H

#include "format/schema.h"
#include "reader/code.h"
#include "reader/coverage.h"
#include "reader/merge.h"
#include "reader/objects.h"
#include "reader/tasks.h"

#define MAX_DESCRIBED_TYPES 4096

/* With the format's own, which are one group. */
#define MAX_EVENT_TYPES (MAX_DESCRIBED_TYPES + 256)

/* Events that are not in the trace. Those of a recorder are counted, those of damage are not. */
struct loss {
	uint8_t reason; /* enum lket_loss_reason */
	uint32_t cpu;	/* LKET_NO_CPU: any */
	struct value count;
	uint64_t since;
	uint64_t until;		       /* UINT64_MAX: to the end */
	const struct event_type *type; /* NULL: any */
};

struct event {
	uint64_t ts;
	uint32_t cpu;
	enum lket_context context;
	struct task *task;
	const struct event_type *type;
	bool is_repeat;		 /* the output has it from another trace of the recording */
	const struct loss *loss; /* set for lket.loss */
	struct value undecoded;	 /* added bytes that disagree with their registration */
	struct value values[MAX_VALUES + 1]; /* as recorded; the one at NO_FIELD is NULL */
};

/* An event that the recorder was asked for and the kernel does not offer. */
struct missing_event {
	char *name, *reason;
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

	struct merge *merge;
	struct event_type *by_id[1 << 16];
	struct loss loss;
	struct error error;
};

/* Begins the trace that inputs_next_trace() has just outlined. */
struct trace *trace_create(struct inputs *inputs, const struct outline *outline);
void trace_destroy(struct trace *trace);

/* Returns false at the end, or with `trace->error` set. */
bool trace_next(struct trace *trace, struct event *event);

const struct event_type *trace_type(const struct trace *trace, const char *name);

static inline bool type_is_control(const struct event_type *type)
{
	return LKET_ID_GROUP(type->id) == LKET_ID_GROUP(LKET_ID_DESCRIBE);
}

/* Whether trace_next() can return events of the type. */
static inline bool type_is_event(const struct event_type *type)
{
	return !type_is_control(type) || type->id == LKET_ID_PRINT || type->id == LKET_ID_LOSS;
}

static inline double trace_seconds(const struct trace *trace, uint64_t ts)
{
	return (double)(int64_t)(ts - trace->started) / 1e9;
}

/* Once it has been read: whether nothing is cut, damaged, out of order or beyond a limit. */
bool trace_is_whole(const struct trace *trace);

#endif
