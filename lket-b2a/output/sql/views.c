/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/views.h"

#include "common/memory.h"

const struct view views[] = {
	{ "device_latency", "block_requests", "device" },
	{ "syscall_latency", "syscalls", "name" },
	/* `operations` has only the calls and spans that waited. */
	{ "operation_latency",
	  "(SELECT trace_id, 'syscall' AS kind, name, dur FROM syscalls "
	  "UNION ALL SELECT trace_id, 'span', name, dur FROM spans "
	  "UNION ALL SELECT trace_id, kind, name, dur FROM operations "
	  "WHERE kind NOT IN ('syscall', 'span') AND NOT unfinished AND NOT began_before)",
	  "kind, name" },
	{ "span_latency", "spans", "name" },
	{ 0 },
};

/* Percentiles by nearest rank, in SQL that any sqlite3 can run. */
char *view_definition(const struct view *view)
{
#define AT(permille) "min(CASE WHEN place * 1000 >= total * " #permille " THEN dur END)"
	static const char percentiles[] =
		AT(500) " AS p50, " AT(900) " AS p90, " AT(990) " AS p99, " AT(999) " AS p999";
	const char *keys = view->keys;

	return xasprintf(
		"SELECT host, %s, count(*) AS count, %s, "
		"max(dur) AS max FROM (SELECT host, %s, dur, "
		"row_number() OVER (PARTITION BY host, %s ORDER BY dur) AS place, "
		"count(*) OVER (PARTITION BY host, %s) AS total "
		"FROM %s JOIN traces USING (trace_id) WHERE dur IS NOT NULL) GROUP BY host, %s",
		keys, percentiles, keys, keys, keys, view->source, keys);
}

void views_create(const struct sqlite_connection *connection)
{
	/* LKET 2.0's view had only the rows of `operations`. */
	if (connection_run(connection, "SELECT sql NOT LIKE '%%UNION%%' FROM sqlite_master "
				       "WHERE name = 'operation_latency'"))
		connection_run(connection, "DROP VIEW operation_latency");
	for (const struct view *view = views; view->name; view++) {
		AUTO_FREE char *definition = view_definition(view);

		connection_run(connection, "CREATE VIEW IF NOT EXISTS %s AS %s", view->name,
			       definition);
	}
}
