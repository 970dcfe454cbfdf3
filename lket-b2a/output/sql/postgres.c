/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A script for psql. The rows of a trace go in by COPY, in one transaction. */
#include "output/sql/guards.h"

/* Loads that run at once take turns at changing the schema. "LKET", and no trace's id. */
#define SCHEMA_LOCK "pg_advisory_xact_lock(1280001364, 0)"

static void begin_script(struct script *script)
{
	script_printf(script,
		      "-- Load with: psql DATABASE < this\n"
		      "\\set ON_ERROR_STOP on\n\\set QUIET on\n"
		      "SET client_encoding = 'UTF8';\nSET client_min_messages = warning;\n");
}

/* ALTER TABLE locks out every reader even if it has nothing to do, so it is run only if needed. */
static void define(struct script *script, const struct table *table)
{
	script_printf(script,
		      "DO $$ BEGIN\nPERFORM " SCHEMA_LOCK ";\n"
		      "IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() "
		      "AND tablename = '%s') THEN\n  CREATE TABLE \"%s\" (",
		      table->name, table->name);
	script_column_definitions(script, table);
	script_printf(script,
		      ");\n  CREATE INDEX ON \"%s\" USING brin (trace_id);\n"
		      "ELSIF (SELECT count(*) FROM pg_attribute "
		      "WHERE attrelid = to_regclass('\"%s\"') AND attname IN (",
		      table->name, table->name);
	script_column_strings(script, table, true);
	script_printf(script, ")) < %zu THEN\n  ALTER TABLE \"%s\"", table->columns.count,
		      table->name);
	vector_for_each(column, &table->columns)
		script_printf(script, "%s ADD IF NOT EXISTS \"%s\" %s",
			      column == table->columns.items ? "" : ",", column->name,
			      script_column_type(script, table, column));
	script_printf(script, ";\nEND IF;\nEND $$;\n");
}

static void lock(struct script *script, long long key)
{
	script_printf(script, "DO $$ BEGIN PERFORM pg_advisory_xact_lock(%lld); END $$;\n", key);
}

/* `rows` may hold any text, so it stays outside the dollar quotes. */
static void raise_if_any(struct script *script, const char *level, const char *rows,
			 const char *message)
{
	script_printf(script,
		      "SELECT count(*) > 0 AS lket_found FROM %s \\gset\n\\if :lket_found\n"
		      "DO $$ BEGIN RAISE %s 'lket-b2a: %s'; END $$;\n\\endif\n",
		      rows, level, message);
}

static void refuse_if_any(struct script *script, const char *rows, const char *message)
{
	raise_if_any(script, "EXCEPTION", rows, message);
}

static void warn_of_each(struct script *script, const char *rows, const char *message)
{
	raise_if_any(script, "WARNING", rows, message);
}

static void clear(struct script *script, const struct table *table)
{
	script_printf(script, "DELETE FROM \"%s\" WHERE trace_id = %lld;\n", table->name,
		      script->trace_id);
}

static const struct dialect dialect = {
	.quote = '"',
	.id_type = "bigint NOT NULL",
	.flag_type = "bigint DEFAULT 0",
	.types = { [VALUE_SIGNED] = "bigint",
		   [VALUE_UNSIGNED] = "numeric(20)",
		   [VALUE_TEXT] = "text",
		   [VALUE_BYTES] = "bytea" },
	.batch_size = 1 << 20,
	.null = "\\N",
	.row_start = "",
	.cell_gap = "\t",
	.row_end = "\n",
	.row_gap = "",
	.batch_end = "\\.\n",
	.text_quote = "",
	.literal_start = "E'",
	.bytes_start = "\\\\x",
	.byte_start = "",
	.batch_verb = "COPY",
	.batch_start = "FROM STDIN;\n",
	.begin_script = begin_script,
	.define = define,
	/* The guards must see what a load has committed while we waited for its lock. */
	.begin_load = "BEGIN ISOLATION LEVEL READ COMMITTED;\n",
	.guard = script_write_guards,
	.lock = lock,
	.refuse_if_any = refuse_if_any,
	.warn_of_each = warn_of_each,
	.clear = clear,
	.end_load = "COMMIT;\n",
};

static struct output *create(const struct output_options *options)
{
	return script_create(sizeof(struct script), &dialect, options);
}

const struct output_format postgres_format = {
	.name = "postgres",
	.extensions = "",
	.summary = "a script for psql",
	.create = create,
	.close = script_close,
	SCRIPT_FUNCTIONS,
};
