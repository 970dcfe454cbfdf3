/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the events of a trace in one pass, and reports each larger thing that they add up to
 * when it ends. Events are found by their names and fields, once for each trace.
 */
#ifndef LKET_ANALYSIS_H
#define LKET_ANALYSIS_H

#include "analysis/results.h"

struct analysis;

struct analysis *analysis_create(struct trace *trace, const struct listener *listener,
				 span_rule_list *rules);

/* May complete the event: a return whose number the kernel has lost gets its entry's. */
const struct notes *analysis_feed(struct analysis *analysis, struct event *event);

/* Reports what is still open, and every task. */
void analysis_finish(struct analysis *analysis);
void analysis_destroy(struct analysis *analysis);

#endif
