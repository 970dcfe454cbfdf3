/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A script for clickhouse-client. There are no transactions, so each trace is a partition that can
 * be dropped whole. On a cluster, T_local holds a server's share and T is Distributed over them.
 */
#include "output/json.h"
#include "output/sql/guards.h"

/* 18.16 has no way to raise an error with a message, but it quotes a text that is no number. */
#define FAIL_UNLESS(condition) "SELECT toUInt8(if(" condition ", '0', 'lket-b2a: "

static bool is_for_all_servers(const struct script *script)
{
	return script->options.cluster && !script->options.this_server;
}

static const char *database_of(const struct script *script)
{
	return script->options.database ? script->options.database : "default";
}

static void write_scope(struct script *script)
{
	if (is_for_all_servers(script))
		script_printf(script, " ON CLUSTER `%s`", script->options.cluster);
}

static void write_target(struct script *script, const char *verb, const struct table *table,
			 bool is_store)
{
	script_printf(script, "%s ", verb);
	if (script->options.cluster)
		script_printf(script, "`%s`.", database_of(script));
	script_printf(script, "`%s%s`", table->name,
		      is_store && script->options.cluster ? "_local" : "");
	write_scope(script);
}

static void begin_script(struct script *script)
{
	script_printf(script, "-- Load with: clickhouse-client --multiquery < this\n"
			      "SET input_format_skip_unknown_fields = 1;\n");
	if (script->options.cluster)
		script_printf(script, "SET insert_distributed_sync = 1;\n");
	if (script->options.database) {
		script_printf(script, "CREATE DATABASE IF NOT EXISTS `%s`", database_of(script));
		write_scope(script);
		script_printf(script, ";\nUSE `%s`;\n", database_of(script));
	} else if (script->options.cluster) {
		script_printf(
			script,
			FAIL_UNLESS(
				"materialize(currentDatabase()) = 'default'") "on a cluster, name "
									      "the database with "
									      "--database')) "
									      "FORMAT Null;\n");
	}
}

/* 18.16 cannot add a column only if it is missing, so the load stops before it changes a row. */
static void check_columns(struct script *script, const struct table *table)
{
	size_t needed = 0;

	vector_for_each(column, &table->columns)
		needed += !column->is_newer;
	script_printf(
		script,
		FAIL_UNLESS("count() = %zu") "first add the missing ones of these columns to %s: ",
		needed, table->name);
	script_column_definitions(script, table);
	script_printf(script,
		      "')) FROM system.columns WHERE database = currentDatabase() "
		      "AND table = '%s' AND name IN (",
		      table->name);
	script_column_strings(script, table, false);
	script_printf(script, ") FORMAT Null;\n");
}

/* For the same reason, a table of an earlier LKET is not altered. The client prints how to. */
static void print_migration(struct script *script, const struct table *table, bool is_store)
{
	vector_for_each(column, &table->columns) {
		if (!column->is_newer)
			continue;
		script_printf(
			script,
			"SELECT '/* lket-b2a: loads leave this column out until you run: */ ");
		write_target(script, "ALTER TABLE", table, is_store);
		script_printf(script,
			      " ADD COLUMN `%s` %s;' "
			      "FROM (SELECT count() AS found FROM system.columns WHERE database = "
			      "currentDatabase() "
			      "AND table = '%s%s' AND name = '%s') WHERE found = 0;\n",
			      column->name, script_column_type(script, table, column), table->name,
			      is_store && script->options.cluster ? "_local" : "", column->name);
	}
}

static void define(struct script *script, const struct table *table)
{
	write_target(script, "CREATE TABLE IF NOT EXISTS", table, true);
	script_printf(script, " (");
	script_column_definitions(script, table);
	script_printf(script, ") ENGINE = MergeTree() PARTITION BY trace_id ORDER BY trace_id;\n");
	if (script->options.cluster) {
		write_target(script, "CREATE TABLE IF NOT EXISTS", table, false);
		script_printf(script, " (");
		script_column_definitions(script, table);
		script_printf(
			script,
			") ENGINE = Distributed('%s', '%s', '%s_local', intHash64(trace_id));\n",
			script->options.cluster, database_of(script), table->name);
	}
	check_columns(script, table);
	print_migration(script, table, true);
	if (script->options.cluster)
		print_migration(script, table, false);
}

/* It has no locks. */
static void lock(struct script *script, long long key)
{
}

static void refuse_if_any(struct script *script, const char *rows, const char *message)
{
	script_printf(script, FAIL_UNLESS("count() = 0") "%s')) FROM %s FORMAT Null;\n", message,
		      rows);
}

static void warn_of_each(struct script *script, const char *rows, const char *message)
{
	script_printf(script, "SELECT 'lket-b2a: %s' FROM %s;\n", message, rows);
}

/* In this form, a table that LKET 2.0 made takes the row without the columns that it lacks. */
static void put_named_row(const struct table *table, const struct value cells[],
			  struct buffer *batch)
{
	if (!batch->size)
		buffer_printf(batch, "INSERT INTO `%s` FORMAT JSONEachRow ", table->name);
	for (size_t i = 0; i < table->columns.count; i++) {
		char *at = buffer_reserve(batch, MAX_IDENTIFIER + ESCAPED_SIZE(cells[i].size) + 40);

		*at++ = i ? ',' : '{';
		*at++ = '"';
		at = put_literal(stpcpy(at, table->columns.items[i].name), "\":");
		buffer_commit(batch, put_json(at, cells[i]));
	}
	buffer_add_string(batch, "}");
}

/* Without a coordinator a script cannot reach the other servers' partitions. */
static void clear(struct script *script, const struct table *table)
{
	write_target(script, "ALTER TABLE", table, true);
	script_printf(script, " DROP PARTITION %lld;\n", script->trace_id);
	if (script->options.this_server)
		script_printf(script,
			      FAIL_UNLESS("count() = 0") "another server still has "
							 "rows of this trace in %s_local; load it "
							 "there')) FROM `%s` "
							 "WHERE trace_id = %lld FORMAT Null;\n",
			      table->name, table->name, script->trace_id);
}

static const struct dialect dialect = {
	.quote = '`',
	.id_type = "Int64",
	/* In 18.16, a query of old rows fails if it has the same constant as a default. */
	.flag_type = "Nullable(Int64) DEFAULT trace_id - trace_id",
	.types = { [VALUE_SIGNED] = "Nullable(Int64)",
		   [VALUE_UNSIGNED] = "Nullable(UInt64)",
		   [VALUE_TEXT] = "Nullable(String)",
		   [VALUE_BYTES] = "Nullable(String)" },
	.batch_size = 8 << 20,
	.null = "NULL",
	.row_start = "(",
	.cell_gap = ",",
	.row_end = ")",
	.row_gap = ",",	      /* the client ends an INSERT at the end of its line */
	.batch_end = ";\n\n", /* from 24.8 on, only an empty line ends data in JSONEachRow */
	.text_quote = "'",
	.literal_start = "'",
	.bytes_start = "'",
	.byte_start = "\\x",
	.batch_verb = "INSERT INTO",
	.batch_start = "VALUES ",
	.begin_script = begin_script,
	.define = define,
	.begin_load = "",
	.guard = script_write_guards,
	.lock = lock,
	.refuse_if_any = refuse_if_any,
	.warn_of_each = warn_of_each,
	.put_named_row = put_named_row,
	.clear = clear,
	.end_load = "",
};

static struct output *create(const struct output_options *options)
{
	return script_create(sizeof(struct script), &dialect, options);
}

const struct output_format clickhouse_format = {
	.name = "clickhouse",
	.extensions = "",
	.summary = "a script for clickhouse-client --multiquery",
	.create = create,
	.close = script_close,
	SCRIPT_FUNCTIONS,
};
