/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace as rows of tables: the one description of the schema, for every output that has tables.
 * Names of tables and columns hold only a-z, 0-9 and _, whatever the trace called them.
 */
#ifndef LKET_TABLES_H
#define LKET_TABLES_H

#include "output/output.h"
#include "output/sql/row_sink.h"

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
