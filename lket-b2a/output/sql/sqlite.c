/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A SQLite database. The whole conversion is one transaction, so a failure changes nothing. */
#include "output/sql/indexes.h"
#include "output/sql/inserter.h"
#include "output/sql/overlap.h"
#include "output/sql/query.h"
#include "output/sql/views.h"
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
	struct query_needs needs; /* if there is a query */
	index_list indexes;
	size_t indexes_before_events; /* those stay even if this trace is undone */
	struct inserter inserter;
};

#define run(database, ...) connection_run(&(database)->connection, __VA_ARGS__)

static bool wants(void *context, const struct table *table, const char *column)
{
	const struct database *database = context;
	const struct query_needs *needs = &database->needs;

	if (!database->options.query || overlap_always_reads(table->name, column))
		return true;
	bool is_needed = query_needs_table(needs, table->name);

	/* An index may give the order of a scan, even to a query that does not read its column. */
	if (is_needed && (!column || query_needs_column(needs, table->name, column) ||
			  is_indexed(table, column)))
		return true;
	/* Where traces overlap, the causes go with their operations. */
	return database->output.may_have_several_traces &&
	       (is_needed ||
		(!strcmp(table->name, "operations") && query_needs_table(needs, "causes"))) &&
	       overlap_matches_rows_by(table->name, column);
}

static void declare(void *context, struct table *table)
{
	struct database *database = context;

	if (!database->options.omits_indexes)
		indexes_plan(&database->indexes, table);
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

static struct row_sink sink_of(struct database *database)
{
	return (struct row_sink){ database, declare, insert_row, retire, wants };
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

	query_needs_find(&database->needs, options->query);
	database->output.explains_no_wait = !tables_show_explanations(sink_of(database));
	open_database(database, NULL);
	run(database, "PRAGMA journal_mode = MEMORY");
	run(database, "BEGIN");
	return &database->output;
}

static void begin_trace(struct output *output)
{
	struct database *database = (struct database *)output;

	database->tables = tables_create(output, sink_of(database));
	tables_declare_fixed(database->tables);
	inserter_define_tables(&database->inserter);
	database->indexes_before_events = database->indexes.count;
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
		database->indexes.count = database->indexes_before_events;
}

static void close_database(struct output *output)
{
	struct database *database = (struct database *)output;

	if (database->options.query)
		indexes_omit_unused(&database->connection, &database->indexes,
				    database->options.query, &database->needs);
	indexes_build(&database->connection, &database->indexes);
	views_create(&database->connection);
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

	query_needs_free(&database->needs);
	free(database->indexes.items);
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
