/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fits a trace in among the others of its recording that a SQLite database has, so that each event
 * is there once.
 *
 * Before the trace is read, each of those either stands or yields. The events of one that stands
 * are left out of the new trace. One that yields is replaced, which is right only if the new trace
 * turns out to have all its events. If not, the load is undone: in peace if it had nothing new, and
 * else with an error.
 */
#ifndef LKET_OVERLAP_H
#define LKET_OVERLAP_H

#include "output/output.h"
#include "output/sql/connection.h"

struct overlap;

/*
 * What a load must have for this to work, whatever else it leaves out. `column` is NULL to ask
 * about the table. The second holds only with several traces, and only for tables whose rows are
 * wanted.
 */
bool overlap_always_reads(const char *table, const char *column);
bool overlap_matches_rows_by(const char *table, const char *column);

/* The tables `traces` and `lket_coverage` exist. Tells the trace's coverage what to leave out. */
struct overlap *overlap_begin(const struct sqlite_connection *connection,
			      const struct output *output);

/* After the trace's last row. Returns whether its rows stay, and frees `overlap`. */
bool overlap_settle(struct overlap *overlap);

#endif
