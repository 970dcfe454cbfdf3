/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What tables.c and result_rows.c share to make rows. Outputs use tables.h. */
#ifndef LKET_OUTPUT_SQL_TABLE_ROWS_H
#define LKET_OUTPUT_SQL_TABLE_ROWS_H

#include <assert.h>

#include "output/sql/fixed_tables.h"
#include "output/sql/row_sink.h"
#include "reader/present.h"

struct tables {
	struct trace *trace;
	const char *filters;
	struct row_sink sink;
	struct table fixed[FIXED_TABLES];
	struct event_table *of_type[MAX_EVENT_TYPES];
	struct map names_taken;
	uint64_t unpaired;
	bool wants_blame, wants_resources; /* columns of `causes` that take long to spell */
	struct value cells[MAX_COLUMNS];
	struct scratch scratch[MAX_COLUMNS];
};

static inline void declare_table(struct tables *tables, struct table *table)
{
	if (!table->declared)
		tables->sink.declare(tables->sink.context, table);
	table->declared = true;
}

static inline void add_row(struct tables *tables, struct table *table, const struct value cells[])
{
	declare_table(tables, table);
	tables->sink.row(tables->sink.context, table, cells);
}

/*
 * The cells are not evaluated for a table that is skipped. A row with more or fewer cells than its
 * table has columns stops the program.
 */
#define ADD_ROW(tables, which, ...)                                                                \
	do {                                                                                       \
		if ((tables)->fixed[which].is_skipped)                                             \
			break;                                                                     \
		const struct value row[] = { signed_value((int64_t)(tables)->trace->id),           \
					     __VA_ARGS__ };                                        \
                                                                                                   \
		assert(ARRAY_SIZE(row) == (tables)->fixed[which].columns.count);                   \
		add_row(tables, &(tables)->fixed[which], row);                                     \
	} while (0)

static inline struct value time_value(uint64_t ts)
{
	return number_if(ts && ts != UINT64_MAX, ts);
}

#endif
