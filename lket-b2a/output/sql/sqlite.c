/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A SQLite database. The whole conversion is one transaction, so a failure changes nothing. */
#include "output/sql/inserter.h"
#include "output/sql/overlap.h"
#include "output/sql/query.h"
#include "output/writer.h"

#define APPLICATION_ID 0x4C4B4554 /* "LKET" */
#define SCHEMA_VERSION 1
#define WAIT_FOR_LOCK_MS 60000

struct database {
	struct output output;
	struct sqlite_connection connection;
	struct output_options options;
	bool is_new;
	struct destination destination;
	struct mode_change mode_change; /* unless it is new */
	struct tables *tables;
	struct overlap *overlap;
	string_list index_statements;
	size_t indexes_before_events; /* those stay even if this trace is undone */
	struct inserter inserter;
};

#define run(database, ...) connection_run(&(database)->connection, __VA_ARGS__)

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

/* One with no destination is a database that SQLite removes by itself. */
static bool open_database(struct database *database, const char *vfs)
{
	struct sqlite_connection *connection = &database->connection;
	AUTO_FREE char *path = database->destination.path
				       ? destination_real_path(&database->destination)
				       : xstrdup("");
	/* SQLite would follow a link by itself, where the kernel does not. */
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW;

	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	return connection_check(connection, sqlite3_open_v2(path, &connection->handle, flags, vfs),
				connection->error);
}

/* Nobody else sees the file yet, so it needs no lock, and a journal only to undo a trace. */
static void begin_new(struct database *database)
{
	if (!open_database(database, "unix-none"))
		return;
	run(database, "PRAGMA page_size = 16384");
	run(database, "PRAGMA journal_mode = MEMORY");
	run(database, "PRAGMA synchronous = OFF");
	run(database, "PRAGMA application_id = %d", APPLICATION_ID);
	run(database, "PRAGMA user_version = %d", SCHEMA_VERSION);
	run(database, "BEGIN");
}

static void begin_appending(struct database *database)
{
	const char *path = database->options.path;

	if (!open_database(database, NULL))
		return;
	sqlite3_busy_timeout(database->connection.handle, WAIT_FOR_LOCK_MS);
	run(database, "BEGIN IMMEDIATE");
	if (run(database, "PRAGMA application_id") != APPLICATION_ID)
		error_set(&database->output.error, "%s was not made by lket-b2a", path);
	if (run(database, "PRAGMA user_version") > SCHEMA_VERSION)
		error_set(&database->output.error, "%s was made by a later lket-b2a", path);
	if (!output_failed(&database->output))
		database->mode_change =
			privacy_tighten(&database->options.privacy, path, database->destination.fd);
}

static struct database *allocate(const struct output_options *options, const char *name)
{
	struct database *database = NEW(struct database);

	database->options = *options;
	database->destination.fd = -1;
	database->connection =
		(struct sqlite_connection){ .name = name, .error = &database->output.error };
	database->inserter.connection = &database->connection;
	return database;
}

static struct output *create(const struct output_options *options)
{
	struct database *database = allocate(options, options->path);
	struct error *error = &database->output.error;

	if ((database->is_new = destination_open_exclusive(&database->destination, options, error)))
		begin_new(database);
	else if (!options->append)
		error_set(error, "%s exists; remove it, or add to it with --append", options->path);
	else if (!error_is_set(error))
		begin_appending(database);
	return &database->output;
}

static struct output *create_for_query(const struct output_options *options)
{
	struct database *database = allocate(options, "the temporary database");

	open_database(database, NULL);
	run(database, "PRAGMA journal_mode = MEMORY");
	run(database, "BEGIN");
	return &database->output;
}

static void begin_trace(struct output *output)
{
	struct database *database = (struct database *)output;

	database->tables =
		tables_create(output, (struct row_sink){ database, declare, insert_row, retire });
	tables_declare_fixed(database->tables);
	inserter_define_tables(&database->inserter);
	database->indexes_before_events = database->index_statements.count;
	database->overlap = overlap_begin(&database->connection, output);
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
	if (!overlap_settle(database->overlap))
		while (database->index_statements.count > database->indexes_before_events)
			free(database->index_statements.items[--database->index_statements.count]);
}

/* Percentiles by nearest rank, in SQL that any sqlite3 can run. */
static void create_latency_view(struct database *database, const char *name, const char *table,
				const char *keys)
{
#define AT(permille) "min(CASE WHEN place * 1000 >= total * " #permille " THEN dur END)"
	static const char percentiles[] =
		AT(500) " AS p50, " AT(900) " AS p90, " AT(990) " AS p99, " AT(999) " AS p999";

	run(database,
	    "CREATE VIEW IF NOT EXISTS %s AS SELECT host, %s, count(*) AS count, %s, "
	    "max(dur) AS max FROM (SELECT host, %s, dur, "
	    "row_number() OVER (PARTITION BY host, %s ORDER BY dur) AS place, "
	    "count(*) OVER (PARTITION BY host, %s) AS total "
	    "FROM %s JOIN traces USING (trace_id) WHERE dur IS NOT NULL) GROUP BY host, %s",
	    name, keys, percentiles, keys, keys, keys, table, keys);
}

static void close_database(struct output *output)
{
	struct database *database = (struct database *)output;

	vector_for_each(statement, &database->index_statements)
		run(database, "%s", *statement);
	create_latency_view(database, "device_latency", "block_requests", "device");
	create_latency_view(database, "syscall_latency", "syscalls", "name");
	/* `operations` has only the calls and spans that waited. LKET 2.0's view had only those. */
	if (run(database, "SELECT sql NOT LIKE '%%UNION%%' FROM sqlite_master WHERE name = "
			  "'operation_latency'"))
		run(database, "DROP VIEW operation_latency");
	create_latency_view(
		database, "operation_latency",
		"(SELECT trace_id, 'syscall' AS kind, name, dur FROM syscalls "
		"UNION ALL SELECT trace_id, 'span', name, dur FROM spans "
		"UNION ALL SELECT trace_id, kind, name, dur FROM operations "
		"WHERE kind NOT IN ('syscall', 'span') AND NOT unfinished AND NOT began_before)",
		"kind, name");
	create_latency_view(database, "span_latency", "spans", "name");
	run(database, "COMMIT");
	if (database->options.query && !output_failed(output))
		query_answer(database->connection.handle, &database->options, output);
	connection_check(&database->connection, sqlite3_close(database->connection.handle),
			 &output->error);
	privacy_conclude(&database->options.privacy, database->options.path,
			 database->destination.fd, database->mode_change, !output_failed(output));
	if (database->is_new)
		destination_close(&database->destination, &output->error);
	else
		destination_discard(&database->destination);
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
	.knows_its_events = true,
	.create = create,
	.close = close_database,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = add_event,
	.end_trace = end_trace,
};

const struct output_format query_format = {
	.name = "sqlite",
	.knows_its_events = true,
	.create = create_for_query,
	.close = close_database,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = add_event,
	.end_trace = end_trace,
};
