/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Totals since the start, in a file for node_exporter's textfile collector. docs/monitoring.md
 * lists them.
 */
#ifndef LKET_TOP_METRICS_H
#define LKET_TOP_METRICS_H

#include "report/interval.h"

/* Writes the file at once, so that a bad path shows. It replaces only one of its own. */
struct metrics *metrics_create(const char *path, enum grouping grouping, struct error *error);
void metrics_destroy(struct metrics *metrics);

/* Adds the interval, and puts a new file in place of the old. */
bool metrics_update(struct metrics *metrics, const struct interval *interval,
		    const struct trace *trace, struct error *error);

#endif
