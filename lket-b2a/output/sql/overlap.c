/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/overlap.h"

#include "common/escape.h"
#include "output/sql/load.h"
#include "output/sql/tables.h"

/* A trace in the database with the same id, or with events of the same recording. */
struct relative {
	long long id;
	uint64_t start, end, events;
	bool is_filtered, has_same_filters;
	run_list runs; /* none if LKET 2.0 loaded it */
	bool yields;
};

/* These have a row with no `dur` for what began or ended outside its trace. */
static const struct {
	const char *table, *key, *time;
} paired_tables[] = {
	{ "syscalls", "tid", "coalesce(ts, end_ts)" },
	{ "block_requests", "request", "ts" },
	{ "scsi_commands", "request", "ts" },
	{ "spans", "tid || name", "coalesce(ts, end_ts)" },
};

struct overlap {
	const struct sqlite_connection *connection;
	const struct output *output;
	VECTOR(struct relative) relatives;
	struct holdings standing;
	int64_t last_old_rows[ARRAY_SIZE(paired_tables)];
};

static bool is_among(const char *name, const char *names)
{
	AUTO_FREE char *word = xasprintf(" %s ", name);

	return strstr(names, word);
}

bool overlap_always_reads(const char *table, const char *column)
{
	return is_among(table, " traces lket_coverage event_types losses ") &&
	       (!column || strcmp(column, "unpaired") != 0);
}

bool overlap_matches_rows_by(const char *table, const char *column)
{
	return is_among(table, " syscalls block_requests block_layers scsi_commands spans "
			       "operations causes ") &&
	       (!column || is_among(column, " ts dur end_ts tid name request minor id unfinished "
					    "began_before operation_id "));
}

/* As the inserter stores it. */
static char *as_stored(const char *text)
{
	if (!text)
		return NULL;
	char *stored = xrealloc(NULL, ESCAPED_SIZE(strlen(text)));

	*escape(stored, text, strlen(text), ESCAPE_DATA) = '\0';
	return stored;
}

static uint64_t number_at(sqlite3_stmt *row, int column)
{
	return (uint64_t)sqlite3_column_int64(row, column);
}

static void read_runs(const struct sqlite_connection *connection, struct relative *relative)
{
	uint64_t events = 0;

	for (sqlite3_stmt *row = connection_select(
		     connection,
		     "SELECT coalesce(cpu, -1), first_ts, first_nth, last_ts, last_nth, events "
		     "FROM lket_coverage WHERE trace_id = %lld",
		     relative->id);
	     connection_next(connection, row);) {
		vector_push(&relative->runs, (struct run){ (uint32_t)number_at(row, 0),
							   { number_at(row, 1), number_at(row, 2) },
							   { number_at(row, 3), number_at(row, 4) },
							   number_at(row, 5) });
		events += number_at(row, 5);
	}
	/* LKET 2.0 has loaded it again since, and knew nothing of these. */
	if (events != relative->events)
		relative->runs.count = 0;
}

static void find_relatives(struct overlap *overlap)
{
	const struct output *output = overlap->output;
	const struct trace *trace = output->trace;
	long long recording = (long long)trace->outline->recording;
	AUTO_FREE char *filters = as_stored(output->filters);

	for (sqlite3_stmt *row = connection_select(
		     overlap->connection,
		     "SELECT trace_id, start_ts, end_ts, events, "
		     "\"filter\" NOT NULL, \"filter\" IS %Q FROM traces "
		     "WHERE trace_id = %lld OR end_ts >= %lld AND (trace_id = %lld OR trace_id IN "
		     "(SELECT trace_id FROM lket_coverage WHERE recording_id = %lld))",
		     filters, (long long)trace->id, (long long)trace->started, recording,
		     recording);
	     connection_next(overlap->connection, row);) {
		struct relative relative = { sqlite3_column_int64(row, 0),
					     number_at(row, 1),
					     number_at(row, 2),
					     number_at(row, 3),
					     number_at(row, 4),
					     number_at(row, 5) };

		relative.has_same_filters &=
			!output->filters_count_from_start || relative.start == trace->started;
		read_runs(overlap->connection, &relative);
		vector_push(&overlap->relatives, relative);
	}
}

/* Whether it has every row that this load would make of its events. */
static bool is_as_good(const struct relative *relative)
{
	return relative->runs.count && (!relative->is_filtered || relative->has_same_filters);
}

/* One long trace is better than its parts, which cannot pair what spans their ends. */
static bool should_yield(const struct overlap *overlap, const struct relative *relative)
{
	const struct trace *trace = overlap->output->trace;

	if (relative->id == (long long)trace->id || !is_as_good(relative))
		return true;
	return relative->has_same_filters && relative->start >= trace->started &&
	       relative->end <= trace->outline->end;
}

static void remove_trace(const struct sqlite_connection *connection, long long id)
{
	string_list tables = { 0 };

	for (sqlite3_stmt *row =
		     connection_select(connection,
				       "SELECT name FROM sqlite_master WHERE name IN "
				       "(SELECT table_name FROM event_types WHERE trace_id = %lld)",
				       id);
	     connection_next(connection, row);)
		vector_push(&tables, xasprintf("%s", sqlite3_column_text(row, 0)));
	for (size_t i = 0; tables_fixed_name(i); i++)
		vector_push(&tables, xstrdup(tables_fixed_name(i)));
	vector_for_each(table, &tables)
		connection_run(connection, "DELETE FROM \"%w\" WHERE trace_id = %lld", *table, id);
	string_list_free(&tables);
}

static void let_stand(struct overlap *overlap, const struct relative *relative)
{
	uint64_t since = relative->start;

	vector_for_each(run, &relative->runs)
		vector_push(&overlap->standing.runs, *run);
	/* Nothing is paired across a place where its files were missing, or after they were cut. */
	for (sqlite3_stmt *row = connection_select(
		     overlap->connection,
		     "SELECT ts, coalesce(end_ts, %lld) FROM losses WHERE trace_id = %lld AND "
		     "reason IN ('damaged', 'cut') ORDER BY ts",
		     (long long)relative->end, relative->id);
	     connection_next(overlap->connection, row);) {
		vector_push(&overlap->standing.periods,
			    (struct period){ since, number_at(row, 0) });
		since = MAX(since, number_at(row, 1));
	}
	vector_push(&overlap->standing.periods, (struct period){ since, relative->end });
}

struct overlap *overlap_begin(const struct sqlite_connection *connection,
			      const struct output *output)
{
	struct overlap *overlap = NEW(struct overlap);
	long long id = (long long)output->trace->id;
	bool replaces = false;

	overlap->connection = connection;
	overlap->output = output;
	find_relatives(overlap);
	if (overlap->relatives.count)
		connection_run(connection, "SAVEPOINT load");
	vector_for_each(relative, &overlap->relatives) {
		relative->yields = should_yield(overlap, relative);
		replaces |= relative->yields;
		if (!relative->yields)
			let_stand(overlap, relative);
		else if (relative->id == id)
			remove_trace(connection, id);
	}
	coverage_set_known(&output->trace->coverage, &overlap->standing);
	/* Someone who has deleted a trace by hand may have left these. */
	connection_run(connection, "DELETE FROM lket_coverage WHERE trace_id = %lld", id);
	for (size_t i = 0; !replaces && i < ARRAY_SIZE(paired_tables); i++)
		overlap->last_old_rows[i] = connection_run(connection, "SELECT max(rowid) FROM %s",
							   paired_tables[i].table);
	return overlap;
}

static bool is_touched(const struct relative *relative, const struct load *load)
{
	if (relative->id == load->id)
		return true;
	vector_for_each(run, &relative->runs)
		if (runs_overlap(&load->runs, run))
			return true;
	return !relative->runs.count && relative->start < load->last_ts &&
	       relative->end > load->first_ts;
}

static bool is_covered(const struct relative *relative, const struct load *load)
{
	const struct period *gaps = &load->trace->gap_time;

	/* Even if another trace has those events, this one may have timed what spans them. */
	if (relative->id != load->id && relative->start < gaps->until &&
	    relative->end > gaps->since)
		return false;
	vector_for_each(run, &relative->runs)
		if (!runs_contain(&load->runs, run))
			return false;
	return relative->runs.count
		       ? relative->end <= load->trace->latest
		       : load_covers(load, relative->start, relative->end, relative->events);
}

static bool has_anything_new(const struct overlap *overlap, const struct load *load)
{
	vector_for_each(run, &load->runs) {
		bool is_there = false;

		vector_for_each(relative, &overlap->relatives)
			is_there |= is_as_good(relative) && runs_contain(&relative->runs, run);
		if (!is_there)
			return true;
	}
	return false;
}

static bool may_repeat(const struct overlap *overlap, const struct load *load)
{
	AUTO_FREE char *stored = as_stored(load->trace->host);
	char *host = sqlite3_mprintf("%Q", stored);
	struct buffer condition = { 0 };

	load_sql_may_repeat(load, host, "NOT IN", &condition);
	bool found = connection_run(overlap->connection, "SELECT 1 FROM traces WHERE %s",
				    condition.bytes);

	buffer_free(&condition);
	sqlite3_free(host);
	return found;
}

/* Where one trace saw only half of something and another all of it, the half goes. */
static void remove_halves(const struct overlap *overlap, const char *ids)
{
	const struct sqlite_connection *connection = overlap->connection;

	for (size_t i = 0; i < ARRAY_SIZE(paired_tables); i++) {
		const char *table = paired_tables[i].table, *key = paired_tables[i].key;

		connection_run(connection,
			       "CREATE TEMP TABLE halves AS SELECT rowid AS half, "
			       "trace_id AS its_trace, %s AS its_key, %s AS its_time "
			       "FROM %s WHERE dur IS NULL AND trace_id IN (%s)",
			       key, paired_tables[i].time, table, ids);
		connection_run(connection,
			       "CREATE INDEX temp.halves_by_time ON halves (its_key, its_time)");
		connection_run(connection,
			       "DELETE FROM %s WHERE rowid IN "
			       "(SELECT half FROM %s AS whole CROSS JOIN temp.halves "
			       "ON its_key = %s AND its_time BETWEEN ts AND ts + dur "
			       "AND its_trace <> trace_id "
			       "WHERE whole.rowid > %lld AND trace_id IN (%s))",
			       table, table, key, (long long)overlap->last_old_rows[i], ids);
		connection_run(connection, "DROP TABLE temp.halves");
	}
}

/* A trace that stands may have timed it too: beside a gap, or across the end of one replaced. */
static void remove_twins(const struct sqlite_connection *connection, long long id, const char *ids)
{
	static const char *const tables[][2] = {
		{ "syscalls", "tid" },	     { "block_requests", "request" },
		{ "block_layers", "minor" }, { "scsi_commands", "request" },
		{ "spans", "tid" },	     { "operations", "tid" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		connection_run(
			connection,
			"DELETE FROM %s WHERE trace_id IN (%s) AND trace_id <> %lld AND "
			"(ts, dur, %s) IN (SELECT ts, dur, %s FROM %s WHERE trace_id = %lld)",
			tables[i][0], ids, id, tables[i][1], tables[i][1], tables[i][0], id);
}

/* An operation that one trace saw a part of goes if another saw more, or as much and all of it. */
static void remove_parts(const struct sqlite_connection *connection, const char *ids)
{
	connection_run(
		connection,
		"CREATE TEMP TABLE parts AS SELECT rowid AS part, trace_id AS its_trace, "
		"tid AS its_tid, name AS its_name, ts AS its_ts, dur AS its_dur FROM operations "
		"WHERE (unfinished OR began_before) AND trace_id IN (%s)",
		ids);
	connection_run(connection,
		       "CREATE INDEX temp.parts_by_thread ON parts (its_tid, its_name)");
	connection_run(
		connection,
		"DELETE FROM operations WHERE rowid IN (SELECT part FROM operations AS more CROSS "
		"JOIN temp.parts "
		"ON its_tid = tid AND its_name = name AND its_trace <> trace_id "
		"AND (its_ts = ts OR its_ts + its_dur = ts + dur) "
		"AND (dur > its_dur OR dur = its_dur AND NOT unfinished AND NOT began_before) "
		"WHERE trace_id IN (%s))",
		ids);
	connection_run(connection, "DROP TABLE temp.parts");
}

static void remove_orphaned_causes(const struct sqlite_connection *connection, const char *ids)
{
	connection_run(
		connection,
		"DELETE FROM causes WHERE trace_id IN (%s) AND (trace_id, operation_id) NOT IN "
		"(SELECT trace_id, id FROM operations WHERE trace_id IN (%s))",
		ids, ids);
}

static void replace_relatives(const struct overlap *overlap, const struct load *load)
{
	bool narrows = false, shares_time = false;
	struct buffer ids = { 0 };

	buffer_printf(&ids, "%lld", load->id);
	vector_for_each(relative, &overlap->relatives) {
		if (!relative->yields || !is_touched(relative, load)) {
			buffer_printf(&ids, ", %lld", relative->id);
			shares_time |= relative->start < load->trace->latest &&
				       relative->end > load->trace->started;
			continue;
		}
		if (relative->id != load->id)
			remove_trace(overlap->connection, relative->id);
		narrows |= overlap->output->filters && !relative->has_same_filters;
	}
	if (strchr(ids.bytes, ','))
		remove_parts(overlap->connection, ids.bytes);
	if (shares_time) {
		remove_twins(overlap->connection, load->id, ids.bytes);
		remove_halves(overlap, ids.bytes);
	}
	if (strchr(ids.bytes, ','))
		remove_orphaned_causes(overlap->connection, ids.bytes);
	buffer_free(&ids);
	if (narrows && !error_is_set(overlap->connection->error))
		say(LOAD_IS_FILTERED ": %s", load->id, overlap->output->filters);
}

static bool settle_with_relatives(const struct overlap *overlap, const struct load *load)
{
	const struct sqlite_connection *connection = overlap->connection;
	const struct relative *obstacle = NULL;

	vector_for_each(relative, &overlap->relatives)
		if (relative->yields && is_touched(relative, load) && !is_covered(relative, load))
			obstacle = relative;
	bool stays = !obstacle && (load->runs.count || !load->trace->repeated_events);

	if (stays) {
		replace_relatives(overlap, load);
	} else if (!has_anything_new(overlap, load)) {
		say("%s has every event of trace %lld already, and stays as it is",
		    connection->name, load->id);
		connection_run(connection, "ROLLBACK TO load");
	} else if (obstacle && obstacle->runs.count && !is_as_good(obstacle)) {
		error_set(connection->error,
			  "trace %lld is not loaded: it overlaps trace %lld, which was loaded "
			  "with other filters; give all the files together",
			  load->id, obstacle->id);
	} else if (obstacle && !obstacle->runs.count && obstacle->id != load->id) {
		error_set(connection->error, LOAD_MAY_REPEAT, load->id);
	} else {
		error_set(connection->error, LOAD_WOULD_SHRINK, load->id);
	}
	connection_run(connection, "RELEASE load");
	return stays;
}

bool overlap_settle(struct overlap *overlap)
{
	struct error *error = overlap->connection->error;
	struct load load;

	load_describe(&load, overlap->output->trace);
	bool stays = !error_is_set(error) &&
		     (!overlap->relatives.count || settle_with_relatives(overlap, &load));

	if (stays && may_repeat(overlap, &load))
		error_set(error, LOAD_MAY_REPEAT, load.id);
	load_free(&load);
	vector_for_each(relative, &overlap->relatives)
		free(relative->runs.items);
	free(overlap->relatives.items);
	holdings_free(&overlap->standing);
	free(overlap);
	return stays;
}
