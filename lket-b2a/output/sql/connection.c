/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/connection.h"

#include <stdarg.h>
#include <stddef.h>

bool connection_check(const struct sqlite_connection *connection, int status, struct error *error)
{
	return status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW ||
	       fail(error, "cannot write %s: %s", connection->name,
		    sqlite3_errmsg(connection->handle));
}

static sqlite3_stmt *prepare(const struct sqlite_connection *connection, const char *format,
			     va_list arguments)
{
	sqlite3_stmt *statement = NULL;

	if (error_is_set(connection->error))
		return NULL;
	char *sql = sqlite3_vmprintf(format, arguments);

	connection_check(connection,
			 sqlite3_prepare_v2(connection->handle, sql, -1, &statement, NULL),
			 connection->error);
	sqlite3_free(sql);
	return statement;
}

sqlite3_stmt *connection_select(const struct sqlite_connection *connection, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	sqlite3_stmt *rows = prepare(connection, format, arguments);
	va_end(arguments);
	return rows;
}

bool connection_next(const struct sqlite_connection *connection, sqlite3_stmt *rows)
{
	int status = rows ? sqlite3_step(rows) : SQLITE_DONE;

	if (connection_check(connection, status, connection->error) && status == SQLITE_ROW)
		return true;
	sqlite3_finalize(rows);
	return false;
}

int64_t connection_run(const struct sqlite_connection *connection, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	sqlite3_stmt *rows = prepare(connection, format, arguments);
	va_end(arguments);
	if (!connection_next(connection, rows))
		return 0;
	int64_t result = sqlite3_column_int64(rows, 0);

	sqlite3_finalize(rows);
	return result;
}
