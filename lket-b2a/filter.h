/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events and results reach the output. The analysis always sees everything. */
#ifndef LKET_FILTER_H
#define LKET_FILTER_H

#include "analysis/results.h"

struct range {
	uint64_t first, last;
};

typedef VECTOR(struct range) range_list;

struct moment {
	bool given;
	bool is_ts; /* else since the start of the trace */
	uint64_t ns;
};

struct filter {
	bool narrows; /* any of the rest is given */
	string_list events, comms, devices;
	range_list pids, tids, cpus;
	struct moment from, to;
	bool has_slower;
	uint64_t slower;

	struct trace *trace;
	VECTOR(bool) selected;	/* by the type's index */
	string_list seen_names; /* of the types of all traces so far */
};

/* `name` is the long option. */
bool filter_add(struct filter *filter, const char *name, const char *text, struct error *error);
void filter_free(struct filter *filter);

void filter_begin_trace(struct filter *filter, struct trace *trace);
void filter_end_trace(struct filter *filter);

/* After the last trace: fails if an item of -e names no event at all. */
bool filter_check_events(const struct filter *filter, struct error *error);

bool filter_passes_event(struct filter *filter, const struct event *event,
			 const struct notes *notes);
bool filter_passes_call(struct filter *filter, const struct call *call);

/* `event` is the id of the event that -e has to select. */
bool filter_passes_transfer(struct filter *filter, const struct transfer *transfer, uint16_t event);
bool filter_passes_operation(struct filter *filter, const struct operation *operation);
bool filter_passes_span(struct filter *filter, const struct span *span);
bool filter_passes_task(const struct filter *filter, const struct identity *task);

#endif
