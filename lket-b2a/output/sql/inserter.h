/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inserts rows into SQLite in batches, on a second thread. */
#ifndef LKET_INSERTER_H
#define LKET_INSERTER_H

#include <sqlite3.h>

#include "output/sql/tables.h"
#include "output/worker.h"

struct inserter {
	sqlite3 *connection;
	const char *name; /* of the database, for errors */
	struct error *error;
	struct worker worker;
	VECTOR(struct table *) tables;
	size_t waiting; /* bytes in all batches */
};

/* The connection is the inserter's, except from inserter_pause() until the next row. */
void inserter_pause(struct inserter *inserter);

void inserter_open_table(struct inserter *inserter, struct table *table);
void inserter_add(struct inserter *inserter, struct table *table, const struct value cells[]);
void inserter_close_table(struct inserter *inserter, struct table *table);
void inserter_free(struct inserter *inserter);

#endif
