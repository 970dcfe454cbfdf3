/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which tables and columns a query may read, so that only those are loaded.
 *
 * This goes by the query's words. SQL can read a table only by its name or through a view, and a
 * column only by its name or by a few forms that take every column. So the answer may have too
 * much, as when a string happens to hold a table's name, but never too little.
 *
 * SQLite's authorizer cannot tell this. It needs a statement that compiles, and the tables of
 * events are not known until the last trace has been read. It also leaves out the columns of USING
 * and NATURAL.
 */
#ifndef LKET_OUTPUT_SQL_QUERY_NEEDS_H
#define LKET_OUTPUT_SQL_QUERY_NEEDS_H

#include "common/map.h"

struct query_needs {
	struct map words;	   /* of the query, in lower case */
	struct map words_in_views; /* of the views that it names */
	bool all_columns;	   /* of the tables that it names itself */
	bool schema;		   /* it may list the indexes */
	bool everything;	   /* it may look at the database as a whole, such as at its size */
};

void query_needs_find(struct query_needs *needs, const char *sql);
void query_needs_free(struct query_needs *needs);

bool query_needs_table(const struct query_needs *needs, const char *table);

/* Of a table that it needs. */
bool query_needs_column(const struct query_needs *needs, const char *table, const char *column);

#endif
