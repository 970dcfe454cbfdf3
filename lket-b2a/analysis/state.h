/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the analysis share. Nothing outside this folder includes it. */
#ifndef LKET_STATE_H
#define LKET_STATE_H

#include "analysis/blame.h"
#include "analysis/losses.h"
#include "analysis/story.h"

#define MAX_HANDLER_FIELDS 20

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
	bool has_roles; /* it is known what the type does for spans */
	struct span_role *opens, *closes;
};

enum thread_state {
	THREAD_UNSEEN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_ASLEEP,
};

struct thread {
	struct task *task;

	bool in_call;
	bool has_called;
	struct call call;
	struct tally call_time;

	bool fault_is_major;
	struct tally fault_time;

	VECTOR(struct open_span *) spans; /* oldest first */

	enum thread_state state;
	uint64_t since;
	bool in_iowait, is_uninterruptible;
	bool woken_early;  /* before it had left its CPU */
	uint32_t left_cpu; /* where it was preempted, or LKET_NO_CPU */
	struct history history;

	uint32_t submits_to; /* the disk of its latest bio */
	struct share held;   /* why its latest wait for a request happened */
	uint64_t held_until;
	struct bio *last_ended;	 /* of the bios that it submitted */
	struct bio *woken_after; /* the I/O that had just ended where it was last woken */
	struct async *submitting;
	struct journal *journal; /* if it is a journal's thread */
};

#define FILE_MEMORY_SLOTS 8192

/* What is remembered of a file, until another takes its slot. */
struct file_memory {
	uint64_t id;
	struct bio *last_ended;
};

struct analysis {
	struct trace *trace;
	struct listener listener;
	VECTOR(struct binding) bindings; /* by the type's index */
	struct notes notes;
	struct identity owner; /* what the notes point to */
	struct losses losses;
	struct unpaired unpaired;
	bool explains; /* someone listens for operations */

	struct map executing;			     /* threads in an exec, by pid */
	struct map bios, requests, commands, asyncs; /* in flight, by id */
	struct map disks, stack_kinds;
	struct spans *spans;
	VECTOR(struct cpu *) cpus;
	struct file_memory *files;
	struct blames blames;
	struct story story; /* for one explanation at a time */
	size_t history_room;
	uint64_t operations;
	uint8_t call_classes[1 << 16];

	/* The request that ended last, for events that the same completion fires later. */
	uint64_t last_request;
	struct identity last_submitter;
};

static inline struct file_memory *remember_file(struct analysis *analysis, uint64_t id)
{
	return &analysis->files[id % FILE_MEMORY_SLOTS];
}

static inline void note_owner(struct analysis *analysis, const struct identity *owner)
{
	analysis->owner = *owner;
	analysis->notes.owner = &analysis->owner;
}

#define EVENTS_LOST "events were lost"

static inline struct share because_unknown(struct analysis *analysis, const char *reason)
{
	return because(CAUSE_UNKNOWN, blame_join(&analysis->blames, reason, NULL, NULL, NULL));
}

static inline bool is_recorded(const struct analysis *analysis, uint16_t id)
{
	return analysis->trace->by_id[id] && !analysis->trace->is_original;
}

struct thread *thread_create(struct task *task);

static inline struct thread *thread_of(struct task *task)
{
	return task->analysis ? task->analysis : thread_create(task);
}

#endif
