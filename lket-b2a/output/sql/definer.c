/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/definer.h"

#include "common/buffer.h"

#define TABLES_IN_ROUND 128

/* An unsigned column has no affinity, or SQLite would round its largest values to reals. */
static const char *column_type(enum value_kind kind)
{
	return kind == VALUE_SIGNED ? "INTEGER" : kind == VALUE_TEXT ? "TEXT" : "BLOB";
}

static bool has_column(const struct sqlite_connection *connection, const char *table,
		       const char *column)
{
	return !error_is_set(connection->error) &&
	       !sqlite3_table_column_metadata(connection->handle, "main", table, column, NULL, NULL,
					      NULL, NULL, NULL);
}

static void define(const struct sqlite_connection *connection, const struct table *table)
{
	struct buffer definitions = { 0 };
	bool exists = has_column(connection, table->name, "trace_id");

	/* An earlier trace may have made it with fewer columns. */
	vector_for_each(column, &table->columns) {
		if (!exists)
			buffer_printf(&definitions, ", \"%s\" %s%s", column->name,
				      column_type(column->kind), column_default(column));
		else if (!has_column(connection, table->name, column->name))
			connection_run(connection, "ALTER TABLE \"%s\" ADD \"%s\" %s%s",
				       table->name, column->name, column_type(column->kind),
				       column_default(column));
	}
	if (!exists)
		connection_run(connection, "CREATE TABLE \"%s\" (%s)", table->name,
			       definitions.bytes + 2);
	buffer_free(&definitions);
}

/* The file is not valid again until put_back(). A failure in between undoes the transaction. */
static void set_aside(const struct sqlite_connection *connection, long long last_old_row)
{
	connection_run(connection, "PRAGMA writable_schema = ON");
	connection_run(connection,
		       "INSERT INTO temp.aside SELECT * FROM sqlite_master WHERE rowid > %lld",
		       last_old_row);
	connection_run(connection, "DELETE FROM sqlite_master WHERE rowid > %lld", last_old_row);
	connection_run(connection, "PRAGMA writable_schema = RESET");
}

static void put_back(const struct sqlite_connection *connection)
{
	connection_run(connection, "PRAGMA writable_schema = ON");
	connection_run(connection, "INSERT INTO sqlite_master SELECT * FROM temp.aside");
	connection_run(connection, "PRAGMA writable_schema = RESET");
	connection_run(connection, "DROP TABLE temp.aside");
}

/*
 * For each table that it creates, SQLite goes through all that it has. So with thousands, the
 * descriptions of the new ones are taken out of its sight after each round, and put back at the
 * end.
 */
void define_tables(const struct sqlite_connection *connection, struct table *const tables[],
		   size_t count)
{
	bool in_rounds = count > 2 * (size_t)TABLES_IN_ROUND;
	long long last_old_row = 0;

	if (in_rounds) {
		last_old_row = connection_run(connection, "SELECT max(rowid) FROM sqlite_master");
		connection_run(connection,
			       "CREATE TEMP TABLE aside (type, name, tbl_name, rootpage, sql)");
	}
	for (size_t i = 0; i < count; i++) {
		define(connection, tables[i]);
		if (in_rounds && ((i + 1) % TABLES_IN_ROUND == 0 || i + 1 == count))
			set_aside(connection, last_old_row);
	}
	if (in_rounds)
		put_back(connection);
}
