/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/load.h"

#include <inttypes.h>

/* Each file notes the wall clock anew, and a reboot moves it against `ts` by far more. */
#define SAME_BOOT_NS 1000000000

void load_describe(struct load *load, const struct trace *trace)
{
	*load = (struct load){ .trace = trace,
			       .id = (long long)trace->id,
			       .recording = (long long)trace->outline->recording,
			       .first_ts = INT64_MAX };
	coverage_list(&trace->coverage, &load->runs);
	vector_for_each(run, &load->runs) {
		load->events += run->events;
		load->first_ts = MIN(load->first_ts, run->first.ts);
		load->last_ts = MAX(load->last_ts, run->last.ts);
	}
}

void load_free(struct load *load)
{
	free(load->runs.items);
}

/* With packets missing, only the very same count shows that the same ones are. */
bool load_covers(const struct load *load, uint64_t start_ts, uint64_t end_ts, uint64_t events)
{
	const struct trace *trace = load->trace;

	return start_ts >= trace->started && end_ts <= trace->latest &&
	       (trace->missing_packets ? events == load->events : events <= load->events);
}

void load_sql_covers(const struct load *load, struct buffer *sql)
{
	const struct trace *trace = load->trace;

	buffer_printf(sql,
		      "(coalesce(start_ts, 0) >= %" PRIu64 " AND coalesce(end_ts, 0) <= %" PRIu64
		      " AND events %s %" PRIu64 ")",
		      trace->started, trace->latest,
		      trace->missing_packets ? "=" : "<=", load->events);
}

void load_sql_may_repeat(const struct load *load, const char *host, const char *not_in,
			 struct buffer *sql)
{
	const struct trace *trace = load->trace;

	buffer_printf(sql,
		      "trace_id <> %lld AND events > 0 AND start_ts < %" PRIu64
		      " AND end_ts > %" PRIu64
		      " AND trace_id %s (SELECT trace_id FROM lket_coverage",
		      load->id, load->last_ts, load->first_ts, not_in);
	if (trace->outline->may_be_old_dump)
		buffer_printf(sql, " WHERE recording_id = %lld", load->recording);
	buffer_printf(sql, ") AND (trace_id = %lld", load->recording);
	/* Only `lket record` has given other ids to the parts of a recording. */
	if (trace->host && trace->has_realtime && !strcmp(trace->recorder, "bpf"))
		buffer_printf(
			sql,
			" OR (recorder = 'bpf' AND host = %s AND coalesce(target_pid, 0) = %" PRIu32
			" AND abs(realtime_offset - (%" PRId64 ")) < %d)",
			host, trace->target, trace->realtime_offset, SAME_BOOT_NS);
	buffer_printf(sql, ")");
}
