/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one trace brings to a database, for deciding whether it may go in beside what is there.
 *
 * The table lket_coverage lists the runs of events that each trace has. Rows that LKET 2.0 loaded
 * have no runs, and its flight dumps do not name their recording, so those are judged by the
 * columns of `traces` alone. The conditions here are SQL that every database understands.
 */
#ifndef LKET_LOAD_H
#define LKET_LOAD_H

#include "common/buffer.h"
#include "reader/trace.h"

struct load {
	const struct trace *trace;
	long long id, recording;
	run_list runs;
	uint64_t events, first_ts, last_ts; /* of all the runs */
};

/* Once the trace has been read. */
void load_describe(struct load *load, const struct trace *trace);
void load_free(struct load *load);

/* Whether it has all the events of a row of `traces` that has no runs; and the same as SQL. */
bool load_covers(const struct load *load, uint64_t start_ts, uint64_t end_ts, uint64_t events);
void load_sql_covers(const struct load *load, struct buffer *sql);

/*
 * Adds a condition on a row of `traces`: it may have some of the load's events, and there is no
 * telling which. `host` is the trace's as a string literal, and `not_in` the words NOT IN.
 */
void load_sql_may_repeat(const struct load *load, const char *host, const char *not_in,
			 struct buffer *sql);

/* Each takes the trace's id. They go into SQL, so they have no quotes. */
#define LOAD_WOULD_SHRINK                                                                          \
	"trace %lld is not loaded: it would replace a trace with events that these files lack; "   \
	"give all the files together"
#define LOAD_MAY_REPEAT                                                                            \
	"trace %lld is not loaded: it may repeat events of a trace from the same host and time "   \
	"that LKET 2.0 recorded or loaded; load their files together into another database"
#define LOAD_IS_FILTERED                                                                           \
	"warning: trace %lld replaces what was loaded before, and now has only the rows that "     \
	"pass the filters"

#endif
