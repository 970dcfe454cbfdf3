/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs SQL on a database and prints the answer. */
#ifndef LKET_QUERY_H
#define LKET_QUERY_H

#include <sqlite3.h>

#include "output/output.h"

/* percentile(X, P) and median(X). */
void query_add_functions(sqlite3 *connection);

/* Adds those functions first. */
void query_answer(sqlite3 *connection, const struct output_options *options, struct output *output);

#endif
