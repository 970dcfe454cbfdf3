/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events and results reach the output. The analysis always sees everything. */
#ifndef LKET_FILTER_H
#define LKET_FILTER_H

#include "common/buffer.h"
#include "explain/results.h"

struct range {
	uint64_t first, last;
};

typedef VECTOR(struct range) range_list;

struct moment {
	bool given;
	bool is_ts; /* else since the start of the trace */
	uint64_t ns;
};

enum criterion {
	BY_EVENT,
	BY_PID,
	BY_TID,
	BY_COMM,
	BY_CGROUP_PATH,
	BY_CPU,
	BY_DEVICE_NAME,
	BY_SERVICE,
	BY_FROM,
	BY_TO,
	BY_DURATION,
};

/* One option, with all the values that it was given. */
struct term {
	enum criterion criterion;
	char *text;
};

/* What became of some rows, so that a filter that leaves none can be named. */
struct outcome {
	bool has_rows, has_passed;
	unsigned matched; /* a bit for each criterion that some row met */
};

struct filter {
	VECTOR(struct term) terms; /* none: everything passes */
	struct buffer text;	   /* all of them */
	string_list events, comms, cgroups, devices, services;
	struct map cgroup_verdicts; /* by the text of a path: 1 if it does not pass, 2 if it does */
	range_list pids, tids, cpus;
	struct moment from, to;
	uint64_t slower;
	bool is_for_report; /* where idle time does not make an operation slow */

	struct trace *trace;
	VECTOR(bool) selected;	      /* by the type's index */
	string_list seen_names;	      /* of the types of all traces so far */
	struct outcome of_all, of_io; /* the latter for this trace's I/O operations */
};

/* `name` is the long option. */
bool filter_add(struct filter *filter, const char *name, const char *text, struct error *error);
void filter_free(struct filter *filter);

void filter_begin_trace(struct filter *filter, struct trace *trace);

/* If the trace had I/O and none has passed, returns the option to blame. */
const char *filter_end_trace(struct filter *filter);

/* After the last trace: fails if an item of -e names no event, and warns if nothing passed. */
bool filter_check(const struct filter *filter, struct error *error);

/* Whether it chooses other events from a trace that starts at another time. */
bool filter_counts_from_start(const struct filter *filter);

/* Whether it has a filter by task, and one that takes operations for anything but task and time. */
bool filter_chooses_tasks(const struct filter *filter);
bool filter_chooses_operations(const struct filter *filter);

/* The time of this trace that --from and --to leave. */
struct period filter_window(const struct filter *filter);

bool filter_passes_event(struct filter *filter, const struct event *event,
			 const struct notes *notes);
bool filter_passes_call(struct filter *filter, const struct call *call);

/* `event` is the id of the event that -e has to select. */
bool filter_passes_transfer(struct filter *filter, const struct transfer *transfer, uint16_t event);
bool filter_passes_operation(struct filter *filter, const struct operation *operation);
bool filter_passes_span(struct filter *filter, const struct span *span,
			const struct operation *operation);
bool filter_passes_request(struct filter *filter, const struct service_request *request);
bool filter_passes_query(struct filter *filter, const struct connection *connection);
bool filter_passes_task(struct filter *filter, const struct identity *task);

#endif
