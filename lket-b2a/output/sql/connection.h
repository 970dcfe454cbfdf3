/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs SQLite statements. Once one has failed, the rest do nothing. */
#ifndef LKET_CONNECTION_H
#define LKET_CONNECTION_H

#include <sqlite3.h>
#include <stdint.h>

#include "common/message.h"

struct sqlite_connection {
	sqlite3 *handle;
	const char *name; /* of the database, for errors */
	struct error *error;
};

/* Returns whether `status` is one of success, and sets `*error` if not. */
bool connection_check(const struct sqlite_connection *connection, int status, struct error *error);

/* The formats are those of sqlite3_mprintf(). This returns the first value of the result, or 0. */
int64_t connection_run(const struct sqlite_connection *connection, const char *format, ...);

/* For `for (rows = connection_select(...); connection_next(connection, rows);)`, run to its end. */
sqlite3_stmt *connection_select(const struct sqlite_connection *connection, const char *format,
				...);
bool connection_next(const struct sqlite_connection *connection, sqlite3_stmt *rows);

#endif
