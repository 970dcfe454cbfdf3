/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way in: takes the events of a trace in one pass, and tells a listener what they add up to. */
#ifndef LKET_EXPLAIN_ANALYSIS_H
#define LKET_EXPLAIN_ANALYSIS_H

#include "explain/results.h"

/* The threads' totals and the subject's path are of the time in the scope. */
struct analysis *analysis_create(struct trace *trace, const struct listener *listener,
				 span_rule_list *rules, const struct scope *scope);

const struct notes *analysis_feed(struct analysis *analysis, const struct event *event);

/*
 * Reports the operations that are open, as unfinished, and goes on with them. So their time so far
 * is reported again. `now` is no earlier than the last event, and no later than the next.
 */
void analysis_look_around(struct analysis *analysis, uint64_t now);

/* Reports what is still open, and every task. It must come before destroying. */
void analysis_finish(struct analysis *analysis);
void analysis_destroy(struct analysis *analysis);

#endif
