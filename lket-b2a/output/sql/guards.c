/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/guards.h"

#include <inttypes.h>

#include "output/sql/load.h"

/* A statement has a limit to its size. With more runs, a guard errs on the side of refusing. */
#define MOST_RUNS_LISTED 512

/* Empties `rows`, which holds what follows FROM. */
static void refuse_if_any(struct script *script, struct buffer *rows, const char *format,
			  long long id)
{
	AUTO_FREE char *message = xasprintf(format, id);

	script->dialect->refuse_if_any(script, rows->bytes, message);
	rows->size = 0;
}

static void put_overlapping(const struct load *load, struct buffer *sql)
{
	if (load->runs.count > MOST_RUNS_LISTED) {
		buffer_printf(sql, " OR (first_ts <= %" PRIu64 " AND last_ts >= %" PRIu64 ")",
			      load->last_ts, load->first_ts);
		return;
	}
	vector_for_each(run, &load->runs)
		buffer_printf(sql,
			      "\n OR (coalesce(cpu, -1) = %" PRId32 " AND first_ts <= %" PRIu64
			      " AND last_ts >= %" PRIu64 ")",
			      (int32_t)run->cpu, run->last.ts, run->first.ts);
}

static void put_contained(const struct load *load, struct buffer *sql)
{
	for (size_t i = 0; i < MIN(load->runs.count, MOST_RUNS_LISTED); i++) {
		const struct run *run = &load->runs.items[i];

		buffer_printf(sql,
			      "\n OR (coalesce(cpu, -1) = %" PRId32 " AND first_ts >= %" PRIu64
			      " AND last_ts <= %" PRIu64 " AND events <= %" PRIu64 ")",
			      (int32_t)run->cpu, run->first.ts, run->last.ts, run->events);
	}
}

void script_write_guards(struct script *script)
{
	const struct trace *trace = script->writer.output.trace;
	const char *global = script->options.cluster ? "GLOBAL " : "";
	AUTO_FREE char *not_in = xasprintf("%sNOT IN", global);
	AUTO_FREE char *host = script_literal(script, trace->host ? trace->host : "");
	struct buffer rows = { 0 };
	struct load load;

	load_describe(&load, trace);
	if (trace->outline->may_be_old_dump)
		script->dialect->lock(script,
				      (long long)(map_text_key(0, host, strlen(host)) >> 11));
	script->dialect->lock(script, load.recording);

	buffer_printf(&rows,
		      "lket_coverage WHERE recording_id = %lld AND trace_id <> %lld AND trace_id "
		      "%sIN (SELECT trace_id FROM traces) AND (1 = 0",
		      load.recording, load.id, global);
	put_overlapping(&load, &rows);
	buffer_printf(&rows, ")");
	refuse_if_any(
		script, &rows,
		"trace %lld is not loaded: some of its events are here as part of another trace; "
		"load each file by itself, or always the same ones together",
		load.id);

	buffer_printf(&rows,
		      "lket_coverage WHERE trace_id = %lld AND trace_id %sIN (SELECT trace_id FROM "
		      "traces) AND NOT (1 = 0",
		      load.id, global);
	put_contained(&load, &rows);
	buffer_printf(&rows, ")");
	refuse_if_any(script, &rows, LOAD_WOULD_SHRINK, load.id);

	buffer_printf(&rows,
		      "traces WHERE trace_id = %lld AND trace_id %s (SELECT trace_id FROM "
		      "lket_coverage) AND NOT ",
		      load.id, not_in);
	load_sql_covers(&load, &rows);
	refuse_if_any(script, &rows, LOAD_WOULD_SHRINK, load.id);

	buffer_printf(&rows, "traces WHERE ");
	load_sql_may_repeat(&load, host, not_in, &rows);
	refuse_if_any(script, &rows, LOAD_MAY_REPEAT, load.id);

	if (script->writer.output.filters) {
		AUTO_FREE char *message = xasprintf(LOAD_IS_FILTERED, load.id);

		buffer_printf(&rows, "traces WHERE trace_id = %lld", load.id);
		script->dialect->warn_of_each(script, rows.bytes, message);
	}
	buffer_free(&rows);
	load_free(&load);
}
