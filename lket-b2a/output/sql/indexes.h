/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The indexes of a SQLite database. They are built after the last row, which is quickest. */
#ifndef LKET_OUTPUT_SQL_INDEXES_H
#define LKET_OUTPUT_SQL_INDEXES_H

#include "output/sql/connection.h"
#include "output/sql/query_needs.h"
#include "output/sql/tables.h"

struct index {
	char table[MAX_IDENTIFIER + 1], column[MAX_IDENTIFIER + 1];
	bool is_omitted;
};

typedef VECTOR(struct index) index_list;

bool is_indexed(const struct table *table, const char *column);

/* Adds those of the table that the list lacks. */
void indexes_plan(index_list *indexes, const struct table *table);

void indexes_build(const struct sqlite_connection *connection, const index_list *indexes);

/*
 * Omits the indexes without which the query has the same plan, and so gives the same rows in the
 * same order. The database has its tables, and no index or view yet.
 */
void indexes_omit_unused(const struct sqlite_connection *connection, index_list *indexes,
			 const char *query, const struct query_needs *needs);

#endif
