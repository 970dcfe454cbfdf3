/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the analysis share. Nothing outside this folder includes it. */
#ifndef LKET_STATE_H
#define LKET_STATE_H

#include "analysis/losses.h"
#include "analysis/results.h"

#define MAX_HANDLER_FIELDS 16

struct analysis;

/* An event, with the fields that its handler asked for in the order that it asked. */
struct fields {
	struct event *event;
	const uint8_t *indexes;
};

static inline struct value *field_value(struct fields fields, int position)
{
	return &fields.event->values[fields.indexes[position]];
}

/* 0 if it is NULL. */
static inline uint64_t field_number(struct fields fields, int position)
{
	return field_value(fields, position)->number;
}

/* A list of handlers ends with an empty one. A field name that begins with $ is a text. */
struct handler {
	const char *event;
	void (*handle)(struct analysis *analysis, struct fields fields);
	const char *fields[MAX_HANDLER_FIELDS];
};

struct binding {
	const struct handler *handler;
	uint8_t indexes[MAX_HANDLER_FIELDS];
};

struct thread {
	struct task *task;
	bool in_call;
	bool has_called;
	struct call call;
};

struct analysis {
	struct trace *trace;
	struct listener listener;
	VECTOR(struct binding) bindings; /* by the type's index */
	struct notes notes;
	struct losses losses;
	struct map executing; /* threads in an exec, by pid */
};

struct thread *thread_create(struct task *task);

static inline struct thread *thread_of(struct task *task)
{
	return task->analysis ? task->analysis : thread_create(task);
}

#endif
