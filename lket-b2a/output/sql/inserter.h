/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inserts rows into SQLite in batches, on a second thread. */
#ifndef LKET_INSERTER_H
#define LKET_INSERTER_H

#include "output/sql/connection.h"
#include "output/sql/tables.h"
#include "reader/worker.h"

struct inserter {
	const struct sqlite_connection *connection;
	struct worker worker;
	VECTOR(struct table *) tables; /* that have had rows */
	VECTOR(struct table *) undefined;
	size_t waiting; /* bytes in all batches */
};

/* The table is created when its rows go in, or when it is closed. */
void inserter_open_table(struct inserter *inserter, struct table *table);

/* Creates them now. The connection is free from here, or from a close, until the next row. */
void inserter_define_tables(struct inserter *inserter);

void inserter_add(struct inserter *inserter, struct table *table, const struct value cells[]);
void inserter_close_table(struct inserter *inserter, struct table *table);
void inserter_free(struct inserter *inserter);

#endif
