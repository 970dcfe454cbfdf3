/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A SQLite database. The whole conversion is one transaction, so a failure changes nothing. */
#include <sqlite3.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "output/sql/inserter.h"
#include "output/sql/query.h"
#include "output/sql/tables.h"
#include "output/writer.h"

#define APPLICATION_ID 0x4C4B4554 /* "LKET" */
#define SCHEMA_VERSION 1
#define WAIT_FOR_LOCK_MS 60000

struct database {
	struct output output;
	sqlite3 *connection;
	const char *path;
	struct output_options options;
	bool is_new;
	struct destination destination; /* if it is new */
	struct tables *tables;
	string_list index_statements;
	struct inserter inserter;
};

static bool check(struct database *database, int status)
{
	if (status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW)
		return true;
	if (!output_failed(&database->output))
		error_set(&database->output.error, "cannot write %s: %s", database->path,
			  sqlite3_errmsg(database->connection));
	return false;
}

/* Runs one statement, and returns the first value of its result or 0. */
__attribute__((format(printf, 2, 3))) static int64_t run(struct database *database,
							 const char *format, ...)
{
	sqlite3_stmt *statement = NULL;
	int64_t result = 0;
	va_list arguments;

	if (output_failed(&database->output))
		return 0;
	va_start(arguments, format);
	char *sql = sqlite3_vmprintf(format, arguments);
	va_end(arguments);
	if (check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL))) {
		int status = sqlite3_step(statement);

		if (check(database, status) && status == SQLITE_ROW)
			result = sqlite3_column_int64(statement, 0);
	}
	sqlite3_finalize(statement);
	sqlite3_free(sql);
	return result;
}

/* An unsigned column has no affinity, or SQLite would round its largest values to reals. */
static const char *column_type(enum value_kind kind)
{
	return kind == VALUE_SIGNED ? "INTEGER" : kind == VALUE_TEXT ? "TEXT" : "BLOB";
}

static void create_table(struct database *database, const struct table *table)
{
	sqlite3_str *definitions = sqlite3_str_new(NULL);

	vector_for_each(column, &table->columns)
		sqlite3_str_appendf(definitions, ", \"%s\" %s", column->name,
				    column_type(column->kind));
	run(database, "CREATE TABLE IF NOT EXISTS \"%s\" (%s)", table->name,
	    sqlite3_str_value(definitions) + 2);
	sqlite3_free(sqlite3_str_finish(definitions));

	/* An earlier trace may have made it with fewer columns. */
	vector_for_each(column, &table->columns)
		if (!run(database, "SELECT 1 FROM pragma_table_info('%s') WHERE name = '%s'",
			 table->name, column->name))
			run(database, "ALTER TABLE \"%s\" ADD \"%s\" %s", table->name, column->name,
			    column_type(column->kind));
}

static void plan_indexes(struct database *database, const struct table *table)
{
	for (const char *at = table->indexed; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
		int size = (int)strcspn(at, " ");

		vector_push(
			&database->index_statements,
			xasprintf("CREATE INDEX IF NOT EXISTS \"%s(%.*s)\" ON \"%s\" (\"%.*s\")",
				  table->name, size, at, table->name, size, at));
	}
}

static void declare(void *context, struct table *table)
{
	struct database *database = context;

	inserter_pause(&database->inserter);
	create_table(database, table);
	if (!database->options.omits_indexes)
		plan_indexes(database, table);
	inserter_open_table(&database->inserter, table);
}

static void insert_row(void *context, struct table *table, const struct value cells[])
{
	struct database *database = context;

	if (!output_failed(&database->output))
		inserter_add(&database->inserter, table, cells);
}

static void retire(void *context, struct table *table)
{
	inserter_close_table(&((struct database *)context)->inserter, table);
}

static bool connect(struct database *database, const char *path)
{
	/* So that no name is taken for a URI or for :memory:. */
	AUTO_FREE char *plain = xasprintf("%s%s", *path == '/' ? "" : "./", path);

	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	return check(database, sqlite3_open_v2(plain, &database->connection,
					       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
}

static void begin_new(struct database *database)
{
	struct error *error = &database->output.error;

	database->is_new = true;
	if (!destination_open(&database->destination, database->path, error) ||
	    !connect(database, database->destination.temporary))
		return;
	run(database, "PRAGMA journal_mode = OFF");
	run(database, "PRAGMA synchronous = OFF");
	run(database, "PRAGMA page_size = 16384");
	run(database, "PRAGMA application_id = %d", APPLICATION_ID);
	run(database, "PRAGMA user_version = %d", SCHEMA_VERSION);
	run(database, "BEGIN");
}

static void begin_appending(struct database *database)
{
	if (!connect(database, database->path))
		return;
	sqlite3_busy_timeout(database->connection, WAIT_FOR_LOCK_MS);
	run(database, "BEGIN IMMEDIATE");
	bool is_ours = run(database, "PRAGMA application_id") == APPLICATION_ID;

	if (!is_ours && !output_failed(&database->output))
		error_set(&database->output.error, "%s was not made by lket-b2a", database->path);
	if (run(database, "PRAGMA user_version") > SCHEMA_VERSION)
		error_set(&database->output.error, "%s was made by a later lket-b2a",
			  database->path);
}

static struct output *create(const struct output_options *options)
{
	struct database *database = NEW(struct database);
	struct error *error = &database->output.error;
	struct stat existing;
	bool exists = options->path && !stat(options->path, &existing);

	database->path = options->path;
	database->options = *options;
	if (!options->path || (exists && !S_ISREG(existing.st_mode)))
		error_set(error, "a database needs a file: give -o FILE.db");
	else if (!exists || !existing.st_size)
		begin_new(database);
	else if (options->append)
		begin_appending(database);
	else
		error_set(error, "%s exists; remove it, or add to it with --append", options->path);
	return &database->output;
}

/* SQLite removes a database with no name by itself. */
static struct output *create_for_query(const struct output_options *options)
{
	struct database *database = NEW(struct database);

	database->options = *options;
	database->path = "the temporary database";
	check(database, sqlite3_open_v2("", &database->connection,
					SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	run(database, "PRAGMA journal_mode = OFF");
	run(database, "BEGIN");
	return &database->output;
}

/* A trace that is loaded again replaces its earlier rows. */
static void remove_earlier_rows(struct database *database, long long trace)
{
	sqlite3_stmt *list = NULL;
	string_list tables = { 0 };

	if (!run(database, "SELECT 1 FROM sqlite_master WHERE name = 'traces'") ||
	    !run(database, "SELECT 1 FROM traces WHERE trace_id = %lld", trace))
		return;
	check(database, sqlite3_prepare_v2(database->connection,
					   "SELECT DISTINCT table_name "
					   "FROM event_types",
					   -1, &list, NULL));
	while (list && sqlite3_step(list) == SQLITE_ROW)
		vector_push(&tables, xasprintf("%s", sqlite3_column_text(list, 0)));
	sqlite3_finalize(list);
	for (size_t i = 0; tables_fixed_name(i); i++)
		vector_push(&tables, xstrdup(tables_fixed_name(i)));
	vector_for_each(table, &tables) {
		char *sql = sqlite3_mprintf("SELECT 1 FROM sqlite_master WHERE name = %Q", *table);
		char *quoted = sqlite3_mprintf("\"%w\"", *table);

		if (run(database, "%s", sql))
			run(database, "DELETE FROM %s WHERE trace_id = %lld", quoted, trace);
		sqlite3_free(quoted);
		sqlite3_free(sql);
	}
	string_list_free(&tables);
}

static void begin_trace(struct output *output)
{
	struct database *database = (struct database *)output;

	database->inserter.connection = database->connection;
	database->inserter.name = database->path;
	database->inserter.error = &output->error;
	remove_earlier_rows(database, (long long)output->trace->id);
	database->tables =
		tables_create(output, (struct row_sink){ database, declare, insert_row, retire });
}

static void add_event(struct output *output, const struct event *event, const struct notes *notes)
{
	tables_add_event(((struct database *)output)->tables, event);
}

static void end_trace(struct output *output)
{
	struct database *database = (struct database *)output;

	tables_finish(database->tables);
	tables_destroy(database->tables);
}

/* Percentiles by nearest rank, in SQL that any sqlite3 can run. */
static void create_latency_view(struct database *database, const char *name, const char *table,
				const char *keys)
{
#define PERCENTILE(permille) "min(CASE WHEN place * 1000 >= total * " #permille " THEN dur END)"
	run(database,
	    "CREATE VIEW IF NOT EXISTS %s AS SELECT host, %s, count(*) AS count, " PERCENTILE(500) " AS p50, " PERCENTILE(
		    900) " AS p90, " PERCENTILE(990) " AS p99, " PERCENTILE(999) " AS p999, "
										 "max(dur) AS max "
										 "FROM (SELECT "
										 "host, %s, dur, "
										 "row_number() "
										 "OVER (PARTITION "
										 "BY host, %s "
										 "ORDER BY dur) "
										 "AS place, "
										 "count(*) OVER "
										 "(PARTITION BY "
										 "host, %s) AS "
										 "total "
										 "FROM %s JOIN "
										 "traces USING "
										 "(trace_id) WHERE "
										 "dur IS NOT NULL) "
										 "GROUP BY host, "
										 "%s",
	    name, keys, keys, keys, keys, table, keys);
}

static void close_database(struct output *output, bool keep)
{
	struct database *database = (struct database *)output;

	if (keep) {
		vector_for_each(statement, &database->index_statements)
			run(database, "%s", *statement);
		create_latency_view(database, "device_latency", "block_requests", "device");
		create_latency_view(database, "syscall_latency", "syscalls", "name");
		create_latency_view(database, "operation_latency", "operations", "kind, name");
		create_latency_view(database, "span_latency", "spans", "name");
		run(database, "COMMIT");
	}
	if (database->options.query && !output_failed(output))
		query_answer(database->connection, &database->options, output);
	sqlite3_close(database->connection);
	if (database->is_new)
		destination_close(&database->destination, keep && !output_failed(output),
				  &output->error);
}

static void destroy(struct output *output)
{
	struct database *database = (struct database *)output;

	string_list_free(&database->index_statements);
	inserter_free(&database->inserter);
	free(database);
}

const struct output_format sqlite_format = {
	.name = "sqlite",
	.extensions = " .db .sqlite .sqlite3 ",
	.summary = "a database with a table for each event",
	.create = create,
	.close = close_database,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = add_event,
	.end_trace = end_trace,
};

const struct output_format query_format = {
	.name = "sqlite",
	.create = create_for_query,
	.close = close_database,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = add_event,
	.end_trace = end_trace,
};
