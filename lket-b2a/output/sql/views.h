/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The views of a SQLite database, which give percentiles of durations. */
#ifndef LKET_OUTPUT_SQL_VIEWS_H
#define LKET_OUTPUT_SQL_VIEWS_H

#include "output/sql/connection.h"

struct view {
	const char *name;
	const char *source, *keys; /* SQL for FROM and for GROUP BY */
};

/* The last has no name. */
extern const struct view views[];

/* Its SELECT statement, which the caller frees. */
char *view_definition(const struct view *view);

/* Creates those that the database lacks. */
void views_create(const struct sqlite_connection *connection);

#endif
