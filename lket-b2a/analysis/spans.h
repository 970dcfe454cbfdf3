/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs the events of applications into spans, and explains their time. */
#ifndef LKET_SPANS_H
#define LKET_SPANS_H

#include "analysis/state.h"

struct spans *spans_create(span_rule_list *rules);
void spans_feed(struct analysis *analysis, struct binding *binding, struct event *event);

/* What the thread has just done counts toward the spans that it is in. */
void spans_add_story(struct thread *thread, const struct story *story);
void spans_add_operation(struct thread *thread, const struct operation *operation);
uint64_t spans_innermost(const struct thread *thread);

void spans_abandon(struct analysis *analysis, struct thread *thread);
void spans_finish(struct analysis *analysis);

#endif
