/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Creates SQLite tables, or adds the columns that they lack. */
#ifndef LKET_DEFINER_H
#define LKET_DEFINER_H

#include "output/sql/connection.h"
#include "output/sql/tables.h"

/* Many at once take less time than one by one. It must be within a transaction. */
void define_tables(const struct sqlite_connection *connection, struct table *const tables[],
		   size_t count);

#endif
