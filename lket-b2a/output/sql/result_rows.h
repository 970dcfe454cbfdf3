/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows that come from the analysis: calls, transfers, operations, spans, requests and tasks. */
#ifndef LKET_OUTPUT_SQL_RESULT_ROWS_H
#define LKET_OUTPUT_SQL_RESULT_ROWS_H

#include "explain/results.h"
#include "output/sql/table_rows.h"

/* Turns the results of the analysis into rows. Without `explains`, it asks only for pairs. */
struct listener result_rows_listener(struct tables *tables, bool explains);

#endif
