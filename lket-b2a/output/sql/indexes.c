/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/indexes.h"

#include <stdio.h>

#include "common/buffer.h"
#include "output/sql/query.h"
#include "output/sql/views.h"

bool is_indexed(const struct table *table, const char *column)
{
	for (const char *at = table->indexed; *(at += strspn(at, " ")); at += strcspn(at, " "))
		if (strcspn(at, " ") == strlen(column) && !strncmp(at, column, strlen(column)))
			return true;
	return false;
}

static bool is_planned(const index_list *indexes, const struct index *index)
{
	vector_for_each(other, indexes)
		if (!strcmp(other->table, index->table) && !strcmp(other->column, index->column))
			return true;
	return false;
}

void indexes_plan(index_list *indexes, const struct table *table)
{
	for (const char *at = table->indexed; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
		struct index index = { 0 };

		memcpy(index.table, table->name, sizeof(index.table));
		snprintf(index.column, sizeof(index.column), "%.*s", (int)strcspn(at, " "), at);
		if (!is_planned(indexes, &index))
			vector_push(indexes, index);
	}
}

static void build(const struct sqlite_connection *connection, const struct index *index)
{
	connection_run(connection, "CREATE INDEX IF NOT EXISTS \"%s(%s)\" ON \"%s\" (\"%s\")",
		       index->table, index->column, index->table, index->column);
}

void indexes_build(const struct sqlite_connection *connection, const index_list *indexes)
{
	vector_for_each(index, indexes)
		if (!index->is_omitted)
			build(connection, index);
}

static int note_column(void *reads_column, int action, const char *table, const char *column,
		       const char *database, const char *view)
{
	*(bool *)reads_column |= action == SQLITE_READ && column && *column;
	return SQLITE_OK;
}

/* A statement that reads no column, such as a count of all rows, cannot tell their order. */
static bool add_plan(sqlite3 *handle, const char *sql, bool order_matters, struct buffer *plans)
{
	AUTO_FREE char *explain = xasprintf("EXPLAIN QUERY PLAN %s", sql);
	sqlite3_stmt *steps;

	if (sqlite3_prepare_v2(handle, explain, -1, &steps, NULL) != SQLITE_OK)
		return false;
	while (sqlite3_step(steps) == SQLITE_ROW) {
		const char *step = (const char *)sqlite3_column_text(steps, 3) ?: "";
		bool is_any_order = !order_matters && !strncmp(step, "SCAN ", 5);
		const char *end = is_any_order ? strstr(step, " USING COVERING INDEX ") : NULL;

		buffer_printf(plans, "%.*s\n", (int)(end ? (size_t)(end - step) : strlen(step)),
			      step);
	}
	return sqlite3_finalize(steps) == SQLITE_OK;
}

/* The plans of all statements. NULL if one fails, or may change what the next ones find. */
static char *plans_of(sqlite3 *handle, const char *query)
{
	struct buffer plans = { 0 };
	bool is_known = true;

	buffer_printf(&plans, "\n");
	while (*query && is_known) {
		sqlite3_stmt *statement;
		bool reads_column = false;

		sqlite3_set_authorizer(handle, note_column, &reads_column);
		is_known = sqlite3_prepare_v2(handle, query, -1, &statement, &query) == SQLITE_OK;
		sqlite3_set_authorizer(handle, NULL, NULL);
		if (statement)
			is_known = sqlite3_stmt_readonly(statement) &&
				   add_plan(handle, sqlite3_sql(statement), reads_column, &plans);
		sqlite3_finalize(statement);
	}
	if (is_known)
		return plans.bytes;
	buffer_free(&plans);
	return NULL;
}

static void copy_schema(const struct sqlite_connection *from, const struct sqlite_connection *to,
			const struct query_needs *needs)
{
	for (sqlite3_stmt *row = connection_select(from, "SELECT name, sql FROM sqlite_master");
	     connection_next(from, row);)
		if (query_needs_table(needs, (const char *)sqlite3_column_text(row, 0)))
			connection_run(to, "%s", sqlite3_column_text(row, 1));
	views_create(to);
}

/* Leaves it dropped if the plans stay as they are. */
static bool can_drop(const struct sqlite_connection *copy, const struct index *index,
		     const char *query, const char *plans)
{
	connection_run(copy, "BEGIN");
	connection_run(copy, "DROP INDEX \"%s(%s)\"", index->table, index->column);
	AUTO_FREE char *without = error_is_set(copy->error) ? NULL : plans_of(copy->handle, query);
	bool is_same = without && !strcmp(without, plans);

	connection_run(copy, is_same ? "COMMIT" : "ROLLBACK");
	return is_same;
}

/* Without ANALYZE, a plan depends only on the schema. So indexes are tried on empty tables. */
void indexes_omit_unused(const struct sqlite_connection *connection, index_list *indexes,
			 const char *query, const struct query_needs *needs)
{
	struct sqlite_connection copy = { .name = connection->name, .error = connection->error };

	if (needs->everything || needs->schema)
		return;
	if (connection_check(&copy, sqlite3_open(":memory:", &copy.handle), copy.error))
		query_add_functions(copy.handle);
	copy_schema(connection, &copy, needs);
	vector_for_each(index, indexes)
		if (query_needs_table(needs, index->table))
			build(&copy, index);
	AUTO_FREE char *plans = error_is_set(copy.error) ? NULL : plans_of(copy.handle, query);

	vector_for_each(index, indexes)
		index->is_omitted = plans && (!query_needs_table(needs, index->table) ||
					      can_drop(&copy, index, query, plans));
	sqlite3_close(copy.handle);
}
