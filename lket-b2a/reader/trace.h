/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace as a series of decoded events in time order. Records that only describe or name things
 * are not handed out, but update its tables.
 */
#ifndef LKET_TRACE_H
#define LKET_TRACE_H

#include "reader/trace_tables.h"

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
