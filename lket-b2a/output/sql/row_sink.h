/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table, and what an output provides to take its rows. */
#ifndef LKET_OUTPUT_SQL_ROW_SINK_H
#define LKET_OUTPUT_SQL_ROW_SINK_H

#include "format/schema.h"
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

#endif
