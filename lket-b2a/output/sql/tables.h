/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace as rows of tables: the one description of the schema, for every output that has tables.
 * Names of tables and columns hold only a-z, 0-9 and _, whatever the trace called them.
 */
#ifndef LKET_TABLES_H
#define LKET_TABLES_H

#include "output/output.h"
#include "output/sql/identifiers.h"

#define MAX_COLUMNS (MAX_VALUES + 16)

struct column {
	char name[MAX_IDENTIFIER + 1];
	enum value_kind kind; /* VALUE_UNSIGNED only where 63 bits may not do */
	bool is_newer;	      /* a database of LKET 2.0 has the table without it */
	bool is_flag;	      /* 0 or 1, and 0 in the rows that were there before it */
	bool is_skipped;      /* nobody reads it, so its cells may hold anything */
};

struct table {
	char name[MAX_IDENTIFIER + 1];
	VECTOR(struct column) columns; /* the first is trace_id */
	const char *indexed; /* columns that queries look rows up by, with spaces between */
	bool is_skipped;     /* it is declared, but gets no rows */
	bool declared;
	void *sink; /* the sink's own state */
};

static inline const char *column_default(const struct column *column)
{
	return column->is_flag ? " DEFAULT 0" : "";
}

/* A table lasts for one trace. The next may declare it again, with other columns. */
struct row_sink {
	void *context;
	void (*declare)(void *context, struct table *table);
	void (*row)(void *context, struct table *table, const struct value cells[]);
	void (*retire)(void *context, struct table *table);

	/* Whether it reads the column, or with NULL any of the table. Without it, it reads all. */
	bool (*wants)(void *context, const struct table *table, const char *column);
};

/* The tables that every trace has, from 0. NULL after the last. */
const char *tables_fixed_name(size_t index);

struct tables;

/* Whether the sink wants something that is known only by explaining waits. */
bool tables_show_explanations(struct row_sink sink);

/* Sets `output->results`, to no more than the wanted tables depend on. */
struct tables *tables_create(struct output *output, struct row_sink sink);

/* Otherwise a table is declared before its first row. */
void tables_declare_fixed(struct tables *tables);
void tables_add_event(struct tables *tables, const struct event *event);

/* Declares the tables that stayed empty, and describes the trace. The row of `traces` is last. */
void tables_finish(struct tables *tables);
void tables_destroy(struct tables *tables);

#endif
