/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs the events of applications into spans, and knows which each thread is in. */
#ifndef LKET_MODEL_SPANS_H
#define LKET_MODEL_SPANS_H

#include "model/calls.h"
#include "model/span_roles.h"

/* From an application's event to the one that answers it. */
struct span {
	uint64_t id, parent_id; /* the latter is 0 for none */
	uint16_t event;		/* that began it */
	struct text *name, *provider;
	struct text *text;    /* the first string among its fields */
	uint64_t start, end;  /* 0 if that event is not in the trace */
	uint64_t given_up_at; /* if it has no end: it cannot be known to have lasted longer */
	struct identity task;
	uint32_t cpu, end_tid, depth;
	struct value key, result;
	bool nests; /* it began and ended in one thread, outside any call, and after all within it
		     */
	void *explanation; /* for whoever listens to `began` and `freed` */
};

typedef VECTOR(struct span *) span_list;

struct span_change {
	struct span *span;
	const struct event *event; /* that begins or ends it; NULL if it is only half a span */
	bool was_handed_over;	   /* it ends in another thread */
};

struct span_hooks {
	HOOK(const struct span_change) began, ended;
	HOOK(struct span) freed;
};

struct spans *spans_create(struct feed *feed, const struct losses *losses, struct calls *calls,
			   span_rule_list *rules);
void spans_finish(struct spans *spans);
void spans_destroy(struct spans *spans);

struct span_hooks *spans_hooks(struct spans *spans);

/* Those that the task is in, oldest first. */
const span_list *spans_of(const struct spans *spans, struct task *task);

#endif
