/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A script for psql. The rows of a trace go in by COPY, in one transaction. */
#include "output/sql/script.h"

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
	script_column_strings(script, table);
	script_printf(script, ")) < %zu THEN\n  ALTER TABLE \"%s\"", table->columns.count,
		      table->name);
	vector_for_each(column, &table->columns)
		script_printf(script, "%s ADD IF NOT EXISTS \"%s\" %s",
			      column == table->columns.items ? "" : ",", column->name,
			      script_column_type(script, table, column));
	script_printf(script, ";\nEND IF;\nEND $$;\n");
}

static void begin_load(struct script *script)
{
	script_printf(script, "BEGIN;\nDO $$ BEGIN PERFORM pg_advisory_xact_lock(%lld); END $$;\n",
		      script->trace_id);
}

static void clear(struct script *script, const struct table *table)
{
	script_printf(script, "DELETE FROM \"%s\" WHERE trace_id = %lld;\n", table->name,
		      script->trace_id);
}

static const struct dialect dialect = {
	.quote = '"',
	.id_type = "bigint NOT NULL",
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
	.bytes_start = "\\\\x",
	.byte_start = "",
	.batch_verb = "COPY",
	.batch_start = "FROM STDIN;\n",
	.begin_script = begin_script,
	.define = define,
	.begin_load = begin_load,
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
